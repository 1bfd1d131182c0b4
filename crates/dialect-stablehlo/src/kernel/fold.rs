//! Computes ops whose operands are constants.

use super::elements::{to_dense, to_tensor};
use super::evaluate::{Outside, run};
use crate::code::Code;
use crate::hlo::Hlo;
use atoll_ir_core::{Body, Constants, DYNAMIC, Dense, Fold, Folded, Op, Type};
use atoll_kernels::Limits;

/// What one fold may spend. It rounds alike on every processor.
const LIMITS: Limits = Limits { bytes: 1 << 26, steps: 1 << 26, is_portable: true };

/// The most elements of a tensor that shape inference works out. Those spell shapes.
const MAX_SHAPE_LEN: i64 = 64;

/// The results of `op`, if they follow from what is `known` of its operands and do not cost too much.
pub fn fold(op: Hlo<'_>, known: &Constants) -> Option<Vec<Dense>> {
    use Code::*;
    let ir = op.ir;
    if op.code == GetDimensionSize {
        let size = *ir.ty(op.operands()[0]).shape()?.get(op.int("dimension") as usize)?;
        let is_known = size != DYNAMIC && i32::try_from(size).is_ok();
        return is_known.then(|| vec![Dense::scalar(Type::I32, size)]);
    }
    // Which bits a generator gives is for the platform to say.
    let is_opaque = matches!(
        op.code,
        CustomCall
            | OptimizationBarrier
            | PartitionId
            | ReplicaId
            | CrossReplicaSum
            | RngBitGenerator
    );
    if is_opaque || op.results().is_empty() || !ir.is_effect_free(op.op) {
        return None;
    }
    let tensor = |value| {
        let dense = known.get(ir, value)?.as_dense()?;
        // A quantized constant holds only its integers.
        if dense.ty().element() == ir.ty(value).element() { to_tensor(dense).ok() } else { None }
    };
    let operands = op.operands().iter().map(|&value| tensor(value)).collect::<Option<_>>()?;
    let captured = ir.captured_values(ir.regions(op.op)).into_iter();
    let captured = captured.map(|value| Some((value, tensor(value)?))).collect::<Option<_>>()?;
    let results =
        LIMITS.apply(|| run(op, operands, &Outside { captured, ..Outside::default() })).ok()?;
    results
        .iter()
        .zip(op.results())
        .map(|(it, &value)| to_dense(it, ir.ty(value).element()))
        .collect()
}

/// The hook by which shape inference follows the arithmetic on sizes.
pub(crate) fn evaluate(ir: &Body, op: Op, known: &Constants) -> Fold {
    let is_size = |ty: Type| {
        (ty.element().is_int() || ty.element() == Type::INDEX)
            && ty.element_count().is_some_and(|count| count <= MAX_SHAPE_LEN)
    };
    if !ir.regions(op).is_empty() || !ir.results(op).iter().all(|&result| is_size(ir.ty(result))) {
        return Fold::No;
    }
    match fold(Hlo::assume(ir, op), known) {
        Some(results) => Fold::To(results.into_iter().map(|it| Folded::Attr(it.into())).collect()),
        None => Fold::No,
    }
}
