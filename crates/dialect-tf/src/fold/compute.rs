//! Running a kernel on constants, where TensorFlow would, and within bounds.

use crate::{Tf, kernel, types};
use atoll_ir_core::{Body, Dense, Op, Type};
use atoll_kernels::{Limits, Result, Tensor};
use smallvec::SmallVec;

const LIMITS: Limits = Limits { bytes: 1 << 28, steps: 1 << 28, is_portable: true };

/// Whether ops of this kind are folded. More have kernels, but TensorFlow keeps some of those, and
/// folds others to scratch values that it leaves open.
#[rustfmt::skip]
pub(super) fn is_folded(kind: Tf) -> bool {
    use Tf::*;
    matches!(
        kind,
        Abs | Acos | Acosh | Add | AddN | AddV2 | All | Angle | Any | ApproximateEqual | ArgMax
        | ArgMin | Asin | Asinh | Atan | Atan2 | Atanh | AvgPool | AvgPoolGrad | BatchMatMul
        | BatchMatMulV2 | BatchMatMulV3 | BatchToSpaceND | BiasAdd | BiasAddGrad | BiasAddV1
        | Bitcast | BitwiseAnd | BitwiseOr | BitwiseXor | BroadcastArgs | BroadcastGradientArgs
        | BroadcastTo | Bucketize | Cast | Ceil | ClipByValue | Complex | ComplexAbs | Concat
        | ConcatOffset | ConcatV2 | Conj | ConjugateTranspose | Conv2D | Conv2DBackpropInput | Cos
        | Cosh | Cumprod | Cumsum | DataFormatDimMap | DataFormatVecPermute | DepthToSpace
        | DepthwiseConv2dNative | DepthwiseConv2dNativeBackpropInput | Diag | DiagPart | Div
        | DivNoNan | DynamicPartition | DynamicStitch | Einsum | Elu | EluGrad | Empty | EnsureShape
        | Equal | Erf | Erfc | Exp | ExpandDims | Expm1 | ExtractImagePatches | Fill | Floor
        | FloorDiv | FloorMod | Gather | GatherNd | GatherV2 | Greater | GreaterEqual | IdentityN
        | Imag | Inv | Invert | InvertPermutation | IsFinite | IsInf | IsNan | L2Loss | LeakyRelu
        | LeakyReluGrad | LeftShift | Less | LessEqual | Lgamma | LinSpace | ListDiff | Log | Log1p
        | LogSoftmax | LogicalAnd | LogicalNot | LogicalOr | LowerBound | MatMul | MatrixBandPart
        | MatrixDiag | MatrixDiagPartV3 | MatrixDiagV2 | MatrixDiagV3 | MatrixSetDiag
        | MatrixSetDiagV2 | MatrixSetDiagV3 | Max | MaxPool | Maximum | Mean | Min | Minimum
        | MirrorPad | MirrorPadGrad | Mod | Mul | MulNoNan | Neg | NotEqual | OneHot | OnesLike
        | Pack | Pad | PadV2 | ParallelDynamicStitch | PlaceholderWithDefault | PopulationCount
        | Pow | PreventGradient | Prod | Range | Rank | Real | RealDiv | Reciprocal | ReciprocalGrad
        | Relu | Relu6 | Relu6Grad | ReluGrad | Reshape | ResizeBilinear | ResizeNearestNeighbor
        | ResizeNearestNeighborGrad | Reverse | ReverseSequence | ReverseV2 | RightShift | Rint
        | Roll | Round | Rsqrt | RsqrtGrad | ScatterNd | Select | SelectV2 | Selu | SeluGrad | Shape
        | ShapeN | ShardedFilename | Sigmoid | SigmoidGrad | Sign | Sin | Sinh | Size | Slice
        | Snapshot | Softmax | Softplus | SoftplusGrad | Softsign | SoftsignGrad | SpaceToBatchND
        | SpaceToDepth | SparseToDense | Split | SplitV | Sqrt | SqrtGrad | Square
        | SquaredDifference | Squeeze | StatelessRandomNormalV2 | StatelessRandomUniformFullIntV2
        | StatelessRandomUniformIntV2 | StatelessRandomUniformV2 | StopGradient | StridedSlice
        | StridedSliceGrad | StringJoin | StringStrip | Sub | Sum | Tan | Tanh | TanhGrad
        | TensorScatterAdd | TensorScatterMax | TensorScatterMin | TensorScatterSub
        | TensorScatterUpdate | TensorStridedSliceUpdate | Tile | ToBool | TopKV2 | Transpose
        | TruncateDiv | TruncateMod | Unique | Unpack | UnsortedSegmentMax | UnsortedSegmentMin
        | UnsortedSegmentProd | UnsortedSegmentSum | UpperBound | Where | Xdivy | Xlog1py | Xlogy
        | ZerosLike | _EagerConst
    )
}

/// The results of `op`, unless computing them fails.
pub(super) fn run(ir: &Body, op: Op, kind: Tf, inputs: &[&Dense]) -> Option<Vec<Dense>> {
    // The rules for `Empty` and `Range` leave nothing for a kernel to do.
    let has_rule = matches!(kind, Tf::Empty | Tf::Range);
    if has_rule || !is_folded(kind) || !runs_on_cpu(ir, op, kind, inputs) {
        return None;
    }
    let kernel = kernel::find(kind)?;
    ir.compute_once(op, inputs, || {
        let inputs: SmallVec<[Tensor; 4]> =
            inputs.iter().map(|input| kernel::to_tensor(input).ok()).collect::<Option<_>>()?;
        LIMITS.apply(|| kernel.run(ir, op, &inputs)).ok()?.iter().map(to_constant).collect()
    })
}

/// The constant that `work` computes within the limits.
pub(super) fn constant(work: impl FnOnce() -> Result<Tensor>) -> Option<Dense> {
    to_constant(&LIMITS.apply(work).ok()?)
}

/// A tensor may share one long string many times over, and a constant spells each out.
fn to_constant(tensor: &Tensor) -> Option<Dense> {
    let text: u64 = tensor.stored_strings().iter().map(|text| text.len() as u64).sum();
    (text <= LIMITS.bytes).then(|| kernel::to_dense(tensor))
}

/// Whether TensorFlow has a CPU kernel for these operands and attributes. The kernels here take
/// more, as a TPU does. `tests/reference/folding.py` checks this against TensorFlow's folding.
fn runs_on_cpu(ir: &Body, op: Op, kind: Tf, inputs: &[&Dense]) -> bool {
    use Type as T;
    let Some(element) = inputs.first().map(|input| input.ty().element()) else { return false };
    let lacks: &[Type] = match kind {
        Tf::Inv | Tf::RealDiv | Tf::Reciprocal => return !element.is_int(),
        Tf::ApproximateEqual | Tf::LinSpace | Tf::Rint => {
            return [T::F32, T::F64].contains(&element);
        }
        Tf::Where if inputs[0].shape().is_empty() => return false,
        Tf::ToBool if inputs[0].shape().is_empty() => return !element.is_complex(),
        Tf::StatelessRandomUniformIntV2 => {
            return [T::I32, T::I64].contains(&inputs[inputs.len() - 1].ty().element());
        }
        Tf::Snapshot => return !types::is_string(element),
        Tf::AvgPool
        | Tf::AvgPoolGrad
        | Tf::Conv2D
        | Tf::Conv2DBackpropInput
        | Tf::DepthToSpace
        | Tf::DepthwiseConv2dNative
        | Tf::DepthwiseConv2dNativeBackpropInput
        | Tf::MaxPool
        | Tf::SpaceToDepth => return ir.str_attr(op, "data_format").is_none_or(|f| f == "NHWC"),
        Tf::Einsum => &[T::I8, T::I16, T::U8, T::U16, T::U32, T::U64],
        Tf::BatchMatMul | Tf::BatchMatMulV2 | Tf::MatMul => &[T::I8, T::U8, T::U16, T::U32, T::U64],
        Tf::BatchMatMulV3 => &[T::F16, T::U16, T::U32, T::U64],
        Tf::ClipByValue => &[T::U32, T::U64],
        Tf::Diag | Tf::DiagPart | Tf::Lgamma => &[T::BF16],
        Tf::ListDiff => &[T::I1, T::COMPLEX64, T::COMPLEX128],
        Tf::Mod | Tf::TruncateMod => &[T::F16, T::BF16],
        Tf::Round => &[T::I8, T::I16, T::COMPLEX64, T::COMPLEX128],
        Tf::TensorScatterAdd | Tf::TensorScatterSub => &[T::I1],
        Tf::TensorScatterMax | Tf::TensorScatterMin => &[T::I1, T::COMPLEX64, T::COMPLEX128],
        Tf::Tile => &[T::U16],
        Tf::TruncateDiv | Tf::Unique => &[T::COMPLEX64, T::COMPLEX128],
        Tf::Where => &[T::F16],
        _ => &[],
    };
    !lacks.contains(&element)
}
