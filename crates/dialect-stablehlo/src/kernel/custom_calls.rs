//! The targets of `custom_call` that have a kernel.

use super::checks::{Nearness, check};
use super::elements::{dtype, sizes};
use super::elementwise::apply;
use super::matrices::{self, Routine, option};
use super::plain::random_bits;
use crate::code::Code;
use crate::hlo::Hlo;
use atoll_ir_core::Attr;
use atoll_kernels::xla::{self, Lambda, Window};
use atoll_kernels::{Result, Tensor, bail, ensure, layout, shape};

#[derive(Clone, Copy)]
pub(super) enum Target {
    Check(Nearness),
    ShapeAssertion,
    /// A hint for the compiler, which returns its operands.
    Annotation,
    /// A tensor whose elements are open.
    Allocate,
    /// An op that StableHLO lacks, or once lacked.
    Elementwise(Code),
    Matrices(Routine),
    TopK,
    ApproximateTopK,
    DynamicReduceWindow,
    DynamicRandomBits,
}

pub(super) fn name(op: Hlo<'_>) -> &str {
    op.attr("call_target_name").and_then(Attr::as_str).unwrap_or_default()
}

impl Target {
    pub(super) fn of(op: Hlo<'_>) -> Option<Target> {
        Some(match name(op) {
            "check.expect_eq" => Target::Check(Nearness::Equal),
            "check.expect_close" => Target::Check(Nearness::Steps),
            "check.expect_almost_eq" | "check.eq" => Target::Check(Nearness::Distance),
            "shape_assertion" => Target::ShapeAssertion,
            "Sharding"
            | "LayoutConstraint"
            | "annotate_device_placement"
            | "MoveToHost"
            | "MoveToDevice"
            | "xla.sdy.FuncResultSharding" => Target::Annotation,
            "AllocateBuffer" => Target::Allocate,
            "mhlo.acos" => Target::Elementwise(Code::ChloAcos),
            "mhlo.acosh" => Target::Elementwise(Code::ChloAcosh),
            "mhlo.asin" => Target::Elementwise(Code::ChloAsin),
            "mhlo.asinh" => Target::Elementwise(Code::ChloAsinh),
            "mhlo.atanh" => Target::Elementwise(Code::ChloAtanh),
            "mhlo.cosh" => Target::Elementwise(Code::ChloCosh),
            "mhlo.erf" => Target::Elementwise(Code::ChloErf),
            "mhlo.sinh" => Target::Elementwise(Code::ChloSinh),
            "mhlo.tan" => Target::Elementwise(Code::Tan),
            "mhlo.topk" | "stablehlo.dynamic_top_k" => Target::TopK,
            "ApproxTopK" | "stablehlo.dynamic_approx_top_k" => Target::ApproximateTopK,
            "stablehlo.dynamic_reduce_window" => Target::DynamicReduceWindow,
            "stablehlo.dynamic_rng_bit_generator" => Target::DynamicRandomBits,
            name => Target::Matrices(Routine::named(name)?),
        })
    }
}

/// How many values the computation that `op` calls must return.
pub(super) fn called_results(op: Hlo<'_>) -> usize {
    if matches!(Target::of(op), Some(Target::ApproximateTopK)) { 1 } else { op.results().len() }
}

/// Computes a custom call. `called` is the first of its `called_computations`.
pub(super) fn run(op: Hlo<'_>, mut x: Vec<Tensor>, called: Lambda<'_>) -> Result<Vec<Tensor>> {
    let Some(target) = Target::of(op) else {
        bail!("has no kernel for the target `{}`", name(op).escape_debug());
    };
    // These spell the shapes of the results, for the sake of shape inference.
    let shapes = op.ints("indices_of_shape_operands").len();
    x.truncate(x.len().saturating_sub(shapes));
    match (target, &x[..], op.results().len()) {
        (Target::Check(nearness), _, results @ (0 | 1)) => {
            check(op, nearness, &x).map(|()| vec![Tensor::scalar(true); results])
        }
        (Target::ShapeAssertion, [holds, values @ ..], 0) => assert_shape(op, holds, values),
        (Target::Annotation, ..) => Ok(x),
        (Target::Allocate, [], 1) => {
            Ok(vec![Tensor::zeros(dtype(op.result_type(0))?, &sizes(op.result_type(0))?)?])
        }
        (Target::Elementwise(code), [_], 1) => Ok(vec![apply(op, code, &x)?]),
        (Target::Matrices(routine), ..) => matrices::run(op, routine, &x),
        (Target::ApproximateTopK, [values, indices, _, _, k @ ..], 2) => {
            first_in_order(op, [values, indices], k.first(), called)
        }
        (Target::TopK, [values, k @ ..], 2) => top_k(op, values, k.first()),
        (Target::DynamicRandomBits, [state, shape], 2) => {
            random_bits(op, state, dtype(op.result_type(1))?, &shape.to_shape()?)
        }
        (Target::DynamicReduceWindow, _, count) if count > 0 && x.len() == 2 * count + 5 => {
            let (inputs, inits) = (&x[..count], &x[count..2 * count]);
            ensure!(
                inputs.iter().all(|it| it.shape() == x[0].shape()),
                "needs inputs of one shape"
            );
            xla::reduce_window(inputs, inits, &windows(&x[2 * count..], x[0].rank())?, called)
        }
        _ => bail!("has the wrong operands or results for the target `{}`", name(op)),
    }
}

/// Fails with the op's message, in which `{0}` stands for the first of `values`.
fn assert_shape(op: Hlo<'_>, holds: &Tensor, values: &[Tensor]) -> Result<Vec<Tensor>> {
    if holds.to_int()? != 0 {
        return Ok(Vec::new());
    }
    let mut message =
        op.attr("error_message").and_then(Attr::as_str).unwrap_or_default().to_owned();
    for (index, value) in values.iter().enumerate() {
        message = message.replace(&format!("{{{index}}}"), &value.to_int()?.to_string());
    }
    bail!("an assertion about shapes fails: {message}")
}

fn top_k(op: Hlo<'_>, x: &Tensor, k: Option<&Tensor>) -> Result<Vec<Tensor>> {
    let field = |key| op.attr("mhlo.attributes")?.as_dict()?.get(key);
    ensure!(field("largest").and_then(Attr::as_bool) != Some(false), "can only take the largest");
    let k =
        k.map_or_else(|| Ok(field("k").and_then(Attr::as_int).unwrap_or(-1)), Tensor::to_int)?;
    let fits = x.shape().last().is_some_and(|&size| (0..=size as i64).contains(&k));
    ensure!(fits, "cannot take {k} elements of each line of the shape {:?}", x.shape());
    Ok(xla::top_k(x, k as usize)?.into())
}

/// The exact answer to an `ApproxTopK`, which is also what XLA gives on a CPU.
fn first_in_order(
    op: Hlo<'_>,
    inputs: [&Tensor; 2],
    k: Option<&Tensor>,
    precedes: Lambda<'_>,
) -> Result<Vec<Tensor>> {
    shape::expect(inputs[1].shape(), inputs[0].shape())?;
    let int = |key| option(op, key).and_then(Attr::as_int).unwrap_or(-1);
    let (axis, last) = (shape::axis(int("reduction_dim"), inputs[0].rank())?, inputs[0].rank() - 1);
    // Without `aggregate_to_topk`, more than `top_k` are kept.
    let declared = op.result_type(0).shape().and_then(|it| it.get(axis)).filter(|&&it| it >= 0);
    let k = k.map_or(Ok(declared.copied().unwrap_or(int("top_k"))), Tensor::to_int)?;
    let size = inputs[0].shape()[axis];
    ensure!((0..=size as i64).contains(&k), "cannot take {k} of {size} elements");
    let lines = inputs.iter().map(|x| layout::move_axis(x, axis, last));
    let lines: Vec<Tensor> = lines.collect::<Result<_>>()?;
    let order = xla::order_by_comparator(&lines, precedes)?;
    let first = |x: &Tensor| {
        let kept = layout::narrow(&xla::take(x, &order, x.shape())?, last, 0, k as usize)?;
        layout::move_axis(&kept, last, axis)
    };
    lines.iter().map(first).collect()
}

/// From the sizes, the strides, the two dilations and the padding.
fn windows(operands: &[Tensor], rank: usize) -> Result<Vec<Window>> {
    let lists: Vec<Vec<i64>> = operands.iter().map(Tensor::to_ints).collect::<Result<_>>()?;
    let is_sound = |list: &Vec<i64>| list.len() == rank && list.iter().all(|&value| value > 0);
    let fits = lists[..4].iter().all(is_sound) && lists[4].len() == 2 * rank;
    ensure!(fits, "needs a window of positive sizes for a tensor of rank {rank}");
    let window = |axis: usize| Window {
        size: lists[0][axis],
        stride: lists[1][axis],
        base_dilation: lists[2][axis],
        dilation: lists[3][axis],
        low: lists[4][2 * axis],
        high: lists[4][2 * axis + 1],
        is_reversed: false,
    };
    Ok((0..rank).map(window).collect())
}
