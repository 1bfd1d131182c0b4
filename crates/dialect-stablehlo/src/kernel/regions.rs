//! The ops that apply a region to elements. The usual regions are recognized, and not interpreted.

use super::elements::{dtype, is_native};
use super::elementwise::{apply, comparison, is_total};
use crate::code::Code;
use crate::hlo::Hlo;
use atoll_ir_core::{Body, Owner, Type, Value};
use atoll_kernels::reduce::{Reduction, Scan, reduce, scan};
use atoll_kernels::xla::{self, SHORT_LINE, Window};
use atoll_kernels::{Comparison, DType, Result, Tensor, bail, layout, shape};

/// Gives some values of the region at an index, for each place of tensors that are its arguments.
pub(super) type Interpret<'a> = &'a dyn Fn(usize, &[Tensor], &[Value]) -> Result<Vec<Tensor>>;

pub(super) fn run(
    op: Hlo<'_>,
    mut x: Vec<Tensor>,
    types: &[Type],
    interpret: Interpret<'_>,
) -> Result<Vec<Tensor>> {
    let region = |index: usize| move |args: &[Tensor]| interpret(index, args, op.returned(index));
    let windows = || op.windows(&op.ints("window_dimensions"), &op.ints("padding"));
    // A total may be wider than the elements that go into it.
    let widened = |tensors: &[Tensor]| -> Result<Vec<Tensor>> {
        tensors.iter().zip(types).map(|(tensor, &ty)| tensor.cast(dtype(ty)?)).collect()
    };
    let count = types.len();
    match op.code {
        Code::Map => region(0)(&x),
        Code::Sort => sort(op, &x, interpret),
        Code::Reduce | Code::ReduceWindow => {
            let (inputs, inits) = (widened(&x)?, widened(&x[count..])?);
            if let Some(total) = recognized(op, &inputs[0], &inits[0], &windows())? {
                return Ok(vec![total]);
            }
            match op.code {
                Code::Reduce => xla::reduce(&inputs, &inits, &op.axes("dimensions"), &region(0)),
                _ => xla::reduce_window(&inputs, &inits, &windows(), &region(0)),
            }
        }
        Code::Scatter => {
            let rest = x.split_off(count);
            let (targets, updates) = (widened(&x)?, widened(&rest[1..])?);
            drop(x);
            xla::scatter(targets, &rest[0], &updates, &op.indexing(), &region(0))
        }
        Code::SelectAndScatter => {
            let total = dtype(types[0])?;
            let operands = [&x[0], &x[1].cast(total)?, &x[2].cast(total)?];
            Ok(vec![xla::select_and_scatter(operands, &windows(), &region(0), &region(1))?])
        }
        _ => bail!("has no kernel"),
    }
}

/// The result of a long sum, product or extreme, or of a running one.
///
/// A short one is left to the general kernel, which rounds after each step as the region does.
fn recognized(
    op: Hlo<'_>,
    x: &Tensor,
    init: &Tensor,
    windows: &[Window],
) -> Result<Option<Tensor>> {
    let Some(inner) = op.sole_op(0).filter(|inner| is_native(inner.result_type(0))) else {
        return Ok(None);
    };
    let reduction = match (inner.code, x.dtype()) {
        (Code::Or, DType::Bool) => Reduction::Max,
        (Code::And, DType::Bool) => Reduction::Min,
        (Code::Add, _) => Reduction::Sum,
        (Code::Multiply, _) => Reduction::Prod,
        (_, DType::C64 | DType::C128 | DType::F8E4M3FN) => return Ok(None),
        (Code::Maximum, _) => Reduction::Max,
        (Code::Minimum, _) => Reduction::Min,
        _ => return Ok(None),
    };
    if op.code == Code::Reduce {
        let axes = op.axes("dimensions");
        let is_long = axes.iter().map(|&axis| x.shape()[axis]).product::<usize>() > SHORT_LINE;
        if !is_long && x.dtype() != x.dtype().accumulator() {
            return Ok(None);
        }
        return apply(inner, inner.code, &[init.clone(), reduce(reduction, x, &axes, false)?])
            .map(Some);
    }
    match running_total(x.shape(), windows) {
        Some((axis, how)) if *init == reduction.identity(x.dtype())? => {
            scan(reduction, x, axis, how).map(Some)
        }
        _ => Ok(None),
    }
}

/// The dimension and the direction, if each window reaches from one element to an end of a long
/// line. That is how JAX writes `cumsum`.
fn running_total(shape: &[usize], windows: &[Window]) -> Option<(usize, Scan)> {
    let axis = windows.iter().position(|window| window.size > SHORT_LINE as i64)?;
    let is_reversed = windows[axis].low == 0;
    let fits = |(index, window): (usize, &Window)| {
        let reach = if index == axis { shape[axis] as i64 - 1 } else { 0 };
        let (low, high) = if is_reversed { (0, reach) } else { (reach, 0) };
        *window
            == Window {
                size: reach + 1,
                stride: 1,
                low,
                high,
                base_dilation: 1,
                dilation: 1,
                is_reversed: false,
            }
    };
    windows
        .iter()
        .enumerate()
        .all(fits)
        .then_some((axis, Scan { is_exclusive: false, is_reversed }))
}

fn sort(op: Hlo<'_>, inputs: &[Tensor], interpret: Interpret<'_>) -> Result<Vec<Tensor>> {
    let (axis, last) = (shape::axis(op.sort_axis(), inputs[0].rank())?, inputs[0].rank() - 1);
    let lines: Vec<Tensor> =
        inputs.iter().map(|x| layout::move_axis(x, axis, last)).collect::<Result<_>>()?;
    let order = match key_comparison(op) {
        Some(compare) => {
            let args = Vec::from_iter(lines.iter().flat_map(|x| [x.clone(), x.clone()]));
            let mut keys = interpret(0, &args, &compare.operands()[..1])?.remove(0);
            if keys.dtype().is_float() && !is_total(compare) {
                // This makes the two zeros one.
                keys = keys.add(&keys.constant(0.0)?)?;
            }
            xla::order_by_keys(&keys, comparison(compare) == Comparison::Greater)?
        }
        None => xla::order_by_comparator(&lines, &|args| interpret(0, args, op.returned(0)))?,
    };
    lines.iter().map(|x| layout::move_axis(&xla::take(x, &order, x.shape())?, last, axis)).collect()
}

/// The `compare` that a comparator ends in, if that orders one function of each side.
fn key_comparison(op: Hlo<'_>) -> Option<Hlo<'_>> {
    /// How many pairs of values are looked at.
    const BUDGET: usize = 256;
    let (ir, block) = (op.ir, op.block(0));
    let compare = Hlo::of(ir, ir.defining_op(op.returned(0)[0])?)?;
    let (Code::Compare, &[left, right]) = (compare.code, compare.operands()) else { return None };
    let is_order = matches!(comparison(compare), Comparison::Less | Comparison::Greater);
    if !is_order || ir.ty(left).element().is_complex() || ir.parent_block(compare.op) != Some(block)
    {
        return None;
    }
    let mut pairs = vec![(left, right)];
    for _ in 0..BUDGET {
        let Some((left, right)) = pairs.pop() else { return Some(compare) };
        match (ir.owner(left), ir.owner(right)) {
            _ if ir.value_block(left) != Some(block) && left == right => {}
            _ if ir.value_block(left) != Some(block) || ir.value_block(right) != Some(block) => {
                return None;
            }
            (Owner::Block(_), Owner::Block(_))
                if ir.index_of(left) | 1 == ir.index_of(right) && left != right => {}
            (Owner::Op(a), Owner::Op(b))
                if are_twins(ir, [left, right]) && ir.regions(a).is_empty() =>
            {
                pairs.extend(ir.operands(a).iter().copied().zip(ir.operands(b).iter().copied()));
            }
            _ => return None,
        }
    }
    None
}

/// Whether two results are the same function of the operands of their ops.
fn are_twins(ir: &Body, values: [Value; 2]) -> bool {
    let [a, b] = values.map(|value| {
        let op = ir.defining_op(value)?;
        Some((ir.def(op), ir.attrs(op), ir.operands(op).len(), ir.index_of(value), ir.ty(value)))
    });
    a == b
}
