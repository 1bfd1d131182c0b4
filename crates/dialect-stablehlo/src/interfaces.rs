//! What the ops tell the passes that work on any dialect.

use crate::code::{Code, Family};
use crate::hlo::Hlo;
use crate::shape::{self, Site};
use atoll_ir_core::{
    Body, CallSite, Constants, EffectList, Flow, Inlining, Op, Position, RegionBranch, Types,
};
use std::borrow::Cow;

pub(crate) struct Inliner;

impl Inlining for Inliner {
    /// A `composite` is there to be recognized by whoever compiles it.
    fn can_inline(&self, _: &Body, _: Op, _: &Body) -> bool {
        false
    }

    fn can_hold(&self, _: &Body, _: Op) -> bool {
        true
    }
}

pub(crate) fn infer_types(ir: &Body, op: Op, known: &Constants) -> Option<Types> {
    let known = |index: usize| known.get(ir, ir.operand(op, index))?.to_ints();
    let site = Site { op: Hlo::assume(ir, op), operands: &ir.operand_types(op), known: &known };
    shape::infer(site).ok()?.filter(|types| types.len() == ir.results(op).len())
}

pub(crate) fn composite_call(ir: &Body, op: Op) -> Option<CallSite<'_>> {
    CallSite::once(ir.attr(op, "decomposition")?, ir.operands(op))
}

pub(crate) fn region_branch(ir: &Body, op: Op) -> Option<RegionBranch<'_>> {
    match Hlo::assume(ir, op).code {
        Code::If | Code::Case => Some(RegionBranch::new(Flow::OneOf, &[])),
        Code::While => Some(RegionBranch::new(Flow::While { keeps_shapes: true }, ir.operands(op))),
        _ => None,
    }
}

pub(crate) fn custom_call_effects(ir: &Body, op: Op) -> Option<EffectList> {
    if Hlo::assume(ir, op).flag("has_side_effect") { None } else { Some(EffectList::new()) }
}

/// Replaces a `case` whose index is a constant with the branch that it takes.
pub(crate) fn take_known_branch(ir: &mut Body, op: Op) -> bool {
    let Some(index) = ir.constant(ir.operand(op, 0)).and_then(|it| it.as_dense()?.int(0)) else {
        return false;
    };
    let block = ir.region_block(op, (index as usize).min(ir.regions(op).len() - 1));
    let end = ir.block_terminator(block);
    if ir.operand_types(end) != ir.result_types(op) {
        return false;
    }
    ir.move_ops(block, Position::Before(op));
    ir.forward_results(op, end);
    ir.erase(end);
    ir.erase(op);
    true
}

pub(crate) fn result_name(ir: &Body, op: Op, index: usize) -> Option<Cow<'static, str>> {
    let op = Hlo::assume(ir, op);
    let names: &[&'static str] = match op.code {
        Code::Constant if op.family() == Family::Mhlo => &[],
        Code::Constant if op.result_type(index).element().is_int() => &["c"],
        Code::Constant => &["cst"],
        Code::BatchNormGrad => &["grad_operand", "grad_scale", "grad_offset"],
        Code::BatchNormTraining => &["output", "batch_mean", "batch_var"],
        Code::RngBitGenerator => &["output_state", "output"],
        Code::ChloTopK => &["values", "indices"],
        _ => &[],
    };
    names.get(index).map(|&name| name.into())
}
