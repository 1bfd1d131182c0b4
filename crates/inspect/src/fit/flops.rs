//! Counts the arithmetic of one op. As in XLA's cost analysis, a multiply-add is two operations.

use super::fusion::{Role, role};
use atoll_dialect_tf::Tf;
use atoll_dialect_tf::signature::attr_or_default;
use atoll_ir_core::prelude::*;

/// Past this, the ends of a window make no difference.
const MAX_WINDOW: i64 = 1 << 12;

/// `None` if there is no formula for `op`, or if a shape that it takes is not known.
pub(super) fn flops(ir: &Body, op: Op) -> Option<f64> {
    use Tf::*;
    let operand = |index: usize| ir.ty(*ir.operands(op).get(index)?).static_shape();
    let result = || ir.ty(*ir.results(op).first()?).static_shape();
    let is_set = |keys: [&str; 2]| keys.iter().any(|key| ir.bool_attr(op, key) == Some(true));
    let Some(kind) = Tf::of(ir, op) else { return Some(0.0) };
    Some(match kind {
        MatMul | SparseMatMul | BatchMatMul | BatchMatMulV2 | BatchMatMulV3 => {
            let from_end = usize::from(is_set(["transpose_a", "adj_x"]));
            2.0 * elements(result()?) * *operand(0)?.iter().rev().nth(from_end)? as f64
        }
        Einsum | XlaEinsum if ir.operands(op).len() == 2 => {
            2.0 * elements(result()?)
                * contracted(ir.str_attr(op, "equation")?, operand(0)?, operand(1)?)?
        }
        Conv2D | Conv3D | DepthwiseConv2dNative => {
            convolution(ir, op, [operand(0)?, operand(1)?, result()?])?
        }
        Conv2DBackpropInput | Conv3DBackpropInputV2 | DepthwiseConv2dNativeBackpropInput => {
            convolution(ir, op, [result()?, operand(1)?, operand(2)?])?
        }
        Conv2DBackpropFilter | Conv3DBackpropFilterV2 | DepthwiseConv2dNativeBackpropFilter => {
            convolution(ir, op, [operand(0)?, result()?, operand(2)?])?
        }
        // The operations on each element in the textbook's formula, without exponentials.
        Softmax | LogSoftmax => 4.0 * elements(operand(0)?),
        SoftmaxCrossEntropyWithLogits | SparseSoftmaxCrossEntropyWithLogits => {
            8.0 * elements(operand(0)?)
        }
        FusedBatchNorm | FusedBatchNormV2 | FusedBatchNormV3 => 7.0 * elements(operand(0)?),
        FusedBatchNormGrad | FusedBatchNormGradV2 | FusedBatchNormGradV3 => {
            9.0 * elements(operand(0)?)
        }
        MaxPool | AvgPool | MaxPoolGrad | AvgPoolGrad | Cumsum | UnsortedSegmentSum => {
            elements(operand(0)?).max(elements(result()?))
        }
        Tile | BroadcastTo | Fill | Slice | StridedSlice | Split | Unpack | Pad | PadV2 | Pack
        | ConcatV2 | TensorListGetItem => 0.0,
        XlaCallModule
        | XlaCustomCallV2
        | XlaDot
        | XlaDotV2
        | XlaConv
        | XlaConvV2
        | Conv
        | Cholesky
        | Qr
        | Svd
        | SelfAdjointEigV2
        | MatrixInverse
        | MatrixSolve
        | MatrixTriangularSolve
        | FFT
        | FFT2D
        | FFT3D
        | IFFT
        | IFFT2D
        | IFFT3D
        | RFFT
        | RFFT2D
        | RFFT3D
        | IRFFT
        | IRFFT2D
        | IRFFT3D => return None,
        _ => match role(ir, op) {
            Role::Elementwise => elements(result()?),
            Role::Reduction => elements(operand(0)?),
            _ => 0.0,
        },
    })
}

fn elements(shape: &[i64]) -> f64 {
    shape.iter().map(|&size| size as f64).product()
}

/// The product of the sizes that both operands of an einsum have, and its result has not.
fn contracted(equation: &str, left: &[i64], right: &[i64]) -> Option<f64> {
    let (inputs, output) = equation.split_once("->")?;
    let (left_labels, right_labels) = inputs.split_once(',')?;
    let sizes = |labels: &str, shape: &[i64]| {
        let (head, tail) = labels.split_once("...").unwrap_or((labels, ""));
        let head = head.chars().zip(shape.iter().copied());
        IndexMap::<char, i64>::from_iter(
            head.chain(tail.chars().rev().zip(shape.iter().rev().copied())),
        )
    };
    let (left, right) = (sizes(left_labels, left), sizes(right_labels, right));
    let summed =
        left.iter().filter(|&(label, _)| right.contains_key(label) && !output.contains(*label));
    Some(summed.map(|(_, &size)| size as f64).product())
}

/// The work of a convolution, and so of each of its gradients. Padding is not multiplied.
fn convolution(ir: &Body, op: Op, [input, filter, output]: [&[i64]; 3]) -> Option<f64> {
    let list = |key| attr_or_default(ir, op, key)?.to_ints();
    let (strides, dilations) = (list("strides")?, list("dilations")?);
    let (window, channels) = filter.split_at(filter.len().checked_sub(2)?);
    let first =
        if ir.str_attr(op, "data_format").is_some_and(|it| it.starts_with("NC")) { 2 } else { 1 };
    let mut count = 2.0 * *input.first()? as f64 * elements(channels);
    for (axis, &width) in (first..).zip(window) {
        let [size, steps, stride, dilation] =
            [input, output, &strides, &dilations].map(|it| it.get(axis).map(|&it| it as f64));
        let (size, steps, stride, dilation) = (size?, steps?, stride?, dilation?);
        let padding = match ir.str_attr(op, "padding")? {
            "SAME" => (((steps - 1.0) * stride + (width as f64 - 1.0) * dilation + 1.0 - size)
                .max(0.0)
                / 2.0)
                .floor(),
            "EXPLICIT" => *list("explicit_paddings")?.get(2 * axis)? as f64,
            _ => 0.0,
        };
        // At how many steps each place in the window lies on the input.
        let inside = |place: i64| {
            let offset = place as f64 * dilation - padding;
            let (low, high) = ((-offset / stride).ceil(), ((size - 1.0 - offset) / stride).floor());
            (high.min(steps - 1.0) - low.max(0.0) + 1.0).max(0.0)
        };
        count *=
            if width <= MAX_WINDOW { (0..width).map(inside).sum() } else { steps * width as f64 };
    }
    Some(count)
}
