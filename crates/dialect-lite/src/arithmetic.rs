//! How many arithmetic operations an op does. A multiplication and an addition count as two.

use crate::table::Tfl;
use atoll_ir_core::{Body, DYNAMIC, Op, Type};

/// What an exponential counts as.
const TRANSCENDENTAL: i64 = 64;

/// The count that TensorFlow gives `op`, if it counts ops of this kind. It is -1 where a size is
/// not known.
pub fn arithmetic_count(ir: &Body, op: Op) -> Option<i64> {
    Some(
        count(ir, op, Tfl::of(ir.def(op))?, &|ty| ty.static_shape().map(<[i64]>::to_vec))?
            .unwrap_or(-1),
    )
}

/// A count for any op: 1 stands for each size that is not known, and an op that TensorFlow does not
/// count does one operation for each element of its largest operand or result.
pub fn arithmetic_estimate(ir: &Body, op: Op) -> i64 {
    let sizes = |ty: Type| {
        let shape = ty.shape().unwrap_or_default().iter();
        Vec::from_iter(shape.map(|&size| if size == DYNAMIC { 1 } else { size }))
    };
    let (inputs, outputs) = (ir.operand_types(op), ir.result_types(op));
    let elements = |ty: &Type| product(&sizes(*ty));
    let output = outputs.first().map_or(0, elements);
    let estimate = match Tfl::of(ir.def(op)) {
        Some(Tfl::BatchMatmul) => {
            let back = usize::from(ir.bool_attr(op, "adj_x") == Some(true));
            Some(product(&[2, output, sizes(inputs[0]).into_iter().nth_back(back).unwrap_or(1)]))
        }
        Some(Tfl::Conv3D) => Some(product(&[
            2,
            output,
            sizes(inputs[1]).split_last().map_or(1, |(_, rest)| product(rest)),
        ])),
        // Each weight is used once for each step of each sequence.
        Some(
            Tfl::Lstm
            | Tfl::BasicLstm
            | Tfl::UnidirectionalSequenceLstm
            | Tfl::BidirectionalSequenceLstm
            | Tfl::UnidirectionalSequenceRnn
            | Tfl::Svdf,
        ) => {
            let steps = sizes(inputs[0]).split_last().map_or(1, |(_, rest)| product(rest));
            Some(product(&[
                2,
                steps,
                inputs[1..].iter().map(elements).fold(0, i64::saturating_add),
            ]))
        }
        Some(Tfl::Gather | Tfl::GatherNd | Tfl::EmbeddingLookup) => Some(output),
        Some(kind) => count(ir, op, kind, &|ty| Some(sizes(ty))).flatten(),
        None => None,
    };
    estimate.unwrap_or_else(|| inputs.iter().chain(&outputs).map(elements).max().unwrap_or(0))
}

/// `None` for a kind that is not counted, and `Some(None)` where `sizes` has no answer.
fn count(
    ir: &Body,
    op: Op,
    kind: Tfl,
    sizes: &dyn Fn(Type) -> Option<Vec<i64>>,
) -> Option<Option<i64>> {
    let input = |index| sizes(ir.ty(ir.operand(op, index)));
    let per_output = |each: Option<i64>| {
        Some(product(&[each?, product(&sizes(ir.ty(*ir.results(op).first()?))?)]))
    };
    let with_bias = |weights: i64| {
        let has_bias = ir.ty(ir.operand(op, 2)).is_tensor() && input(2).is_some();
        weights.saturating_mul(2).saturating_add(i64::from(has_bias))
    };
    let int = |key| ir.int_attr(op, key).unwrap_or(1);
    Some(match kind {
        Tfl::Add | Tfl::Sub | Tfl::Mul | Tfl::Div => per_output(Some(1)),
        Tfl::AddN => per_output(Some(ir.operands(op).len() as i64 - 1)),
        Tfl::L2Normalization => per_output(Some(3)),
        Tfl::Logistic | Tfl::Tanh | Tfl::Softmax | Tfl::LogSoftmax => {
            per_output(Some(TRANSCENDENTAL))
        }
        Tfl::AveragePool2D | Tfl::MaxPool2D => {
            per_output(Some(int("filter_height") * int("filter_width")))
        }
        Tfl::Conv2D | Tfl::FullyConnected => {
            per_output(input(1).and_then(|weights| Some(with_bias(product(weights.get(1..)?)))))
        }
        Tfl::DepthwiseConv2D => per_output(
            input(1).and_then(|weights| Some(with_bias(product(weights.split_last()?.1)))),
        ),
        Tfl::TransposeConv => input(1).zip(input(2)).and_then(|(weights, image)| {
            Some(product(&[2, product(weights.split_last()?.1), product(&image)]))
        }),
        _ => return None,
    })
}

fn product(numbers: &[i64]) -> i64 {
    numbers.iter().fold(1, |product, &number| product.saturating_mul(number))
}
