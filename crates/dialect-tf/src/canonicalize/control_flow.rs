//! Rewrites of branches and loops.

use super::replace::{Rewritten, can_stand_for, replace};
use crate::attrs;
use crate::ops::{
    Assert, Case, Cast, FakeParam, If, IfRegion, PartitionedCall, StatefulPartitionedCall,
    WhileRegion, constant_tensor, is_identity,
};
use atoll_ir_core::{Attr, Body, Key, Module, Op, Value, View};

/// On an `If` or a `Case`, what the types of its results also say.
const OUTPUT_SHAPES: Key = "output_shapes";

/// The number in every place of `value`, if it is such a constant.
fn known_int(ir: &Body, value: Value) -> Option<i64> {
    constant_tensor(ir, value)?.splat_int()
}

pub(super) fn erase_if_true(ir: &mut Body, op: Assert) -> Rewritten {
    (known_int(ir, op.condition(ir))? != 0).then(|| ir.erase(op))
}

/// An `If` whose condition is known is a call.
pub(super) fn call_known_branch(ir: &mut Body, op: If) -> Rewritten {
    let Some(condition) = known_int(ir, op.condition(ir)) else {
        return ir.remove_attr(op, OUTPUT_SHAPES).map(drop);
    };
    let callee = if condition != 0 { op.then_branch(ir) } else { op.else_branch(ir) }?.clone();
    let (args, types) = (op.inputs(ir).to_vec(), ir.result_types(op));
    if op.is_stateless(ir) {
        replace(ir, op, |b| PartitionedCall::build(b, callee, &args, &types))
    } else {
        replace(ir, op, |b| StatefulPartitionedCall::build(b, callee, &args, &types))
    }
}

/// So is a `Case` whose index is known.
pub(super) fn call_known_case(ir: &mut Body, op: Case) -> Rewritten {
    let Some(callee) = known_case(ir, op).cloned() else {
        return ir.remove_attr(op, OUTPUT_SHAPES).map(drop);
    };
    let (args, types) = (op.inputs(ir).to_vec(), ir.result_types(op));
    if op.is_stateless(ir) {
        replace(ir, op, |b| PartitionedCall::build(b, callee, &args, &types))
    } else {
        replace(ir, op, |b| StatefulPartitionedCall::build(b, callee, &args, &types))
    }
}

/// The branch that `op` is sure to take. An index that is out of range picks the last.
fn known_case(ir: &Body, op: Case) -> Option<&Attr> {
    let (index, branches) = (known_int(ir, op.branch_index(ir))?, op.branches(ir)?.as_array()?);
    usize::try_from(index).ok().and_then(|index| branches.get(index)).or(branches.last())
}

/// Marks each `Case` as stateless that is sure to take a branch without effects.
pub(crate) fn mark_stateless_cases(module: &mut Module) {
    if !module.contains(crate::Tf::Case) {
        return;
    }
    for func in module.funcs() {
        for op in module[func].snapshot::<Case>() {
            let name = known_case(&module[func], op).and_then(Attr::as_symbol);
            let Some(branch) = name.and_then(|name| module.lookup(name)) else { continue };
            let callee = &module[branch];
            let is_stateless = callee.nested(callee.root()).all(|op| callee.is_effect_free(op));
            if is_stateless && !callee.is_declaration() {
                op.set_is_stateless(&mut module[func], true);
            }
        }
    }
}

/// An `IfRegion` whose condition is known gives way to the ops of that branch.
pub(super) fn keep_known_branch(ir: &mut Body, op: IfRegion) -> Rewritten {
    let condition = known_int(ir, op.condition(ir))?;
    let block = if condition != 0 { op.then_block(ir) } else { op.else_block(ir) };
    let mut values = ir.operands(ir.block_terminator(block)).to_vec();
    let ops: Vec<Op> = ir.ops_without_terminator(block).collect();
    for inner in ops {
        ir.move_before(inner, op);
    }
    for (value, ty) in values.iter_mut().zip(ir.result_types(op)) {
        if ir.ty(*value) != ty {
            *value = Cast::build(&mut ir.before(op), *value, ty);
        }
    }
    ir.replace_op(op, &values);
    Some(())
}

/// A `FakeParam` of unknown rank, which stands for a result that only the other branch has, takes the
/// shape of that. XLA needs the same shapes from both.
pub(super) fn shape_unused_results(ir: &mut Body, op: IfRegion) -> Rewritten {
    if !ir.contains(FakeParam::DEF) {
        return None;
    }
    let ends = [op.then_block(ir), op.else_block(ir)].map(|block| ir.block_terminator(block));
    let mut rewritten = None;
    for index in 0..ir.results(op).len() {
        for (end, other) in [(ends[0], ends[1]), (ends[1], ends[0])] {
            let (unused, ty) = (ir.operand(end, index), ir.ty(ir.operand(other, index)));
            let is_shapeless =
                ir.defined_by::<FakeParam>(unused).is_some() && ir.ty(unused).rank().is_none();
            if is_shapeless && ty.rank().is_some() && can_stand_for(ir, ir.result(op, index), ty) {
                let shaped = FakeParam::build(&mut ir.before(end), ty, attrs::shape(ty.shape()));
                ir.set_operand(end, index, shaped.output(ir));
                ir.set_type(ir.result(op, index), ty);
                rewritten = Some(());
            }
        }
    }
    rewritten
}

/// A result for which every branch yields the same outer value is that value. As in TensorFlow,
/// nothing changes if the branches differ on any outer value that the first one yields.
pub(super) fn drop_common_results(ir: &mut Body, op: Op) -> Rewritten {
    let ends: Vec<Op> =
        (0..ir.regions(op).len()).map(|at| ir.block_terminator(ir.region_block(op, at))).collect();
    let mut common: Vec<Option<Value>> = Vec::new();
    for (index, &result) in ir.results(op).iter().enumerate() {
        let value = ir.operand(*ends.first()?, index);
        let is_outer = !ir.is_defined_inside(value, op);
        if is_outer && ends.iter().any(|&end| ir.operand(end, index) != value) {
            return None;
        }
        common.push((is_outer && can_stand_for(ir, result, ir.ty(value))).then_some(value));
    }
    if common.iter().all(Option::is_none) {
        return None;
    }
    for (index, value) in common.iter().enumerate() {
        if let &Some(value) = value {
            ir.replace_uses(ir.result(op, index), value);
        }
    }
    for &end in &ends {
        ir.retain_operands(end, |index, _| common[index].is_none());
    }
    ir.retain_results(op, |index| common[index].is_none());
    Some(())
}

/// Casts each initial value of a loop to the type that both its regions expect.
pub(super) fn cast_initial_values(ir: &mut Body, op: WhileRegion) -> Rewritten {
    let (cond, body) = (op.cond_block(ir), op.body_block(ir));
    let mut rewritten = None;
    for index in 0..ir.operands(op).len() {
        let (initial, ty) = (ir.operand(op, index), ir.ty(ir.args(body)[index]));
        if ty != ir.ty(initial) && ty == ir.ty(ir.args(cond)[index]) {
            let cast = Cast::build(&mut ir.before(op), initial, ty);
            ir.set_operand(op, index, cast);
            rewritten = Some(());
        }
    }
    rewritten
}

/// A loop value that never changes is its initial value, and one that nothing uses goes.
pub(super) fn drop_invariants(ir: &mut Body, op: WhileRegion) -> Rewritten {
    let (cond, body) = (op.cond_block(ir), op.body_block(ir));
    let (cond_end, body_end) = (ir.block_terminator(cond), ir.block_terminator(body));
    let (mut rewritten, mut is_kept) = (None, Vec::with_capacity(ir.operands(op).len()));
    for index in 0..ir.operands(op).len() {
        let initial = ir.operand(op, index);
        let next = through_identities(ir, ir.operand(body_end, index));
        let copies = [ir.args(body)[index], ir.args(cond)[index], ir.result(op, index)];
        if next == copies[0] || next == initial {
            for copy in copies {
                if ir.has_uses(copy) && ir.ty(copy) == ir.ty(initial) {
                    ir.replace_uses(copy, initial);
                    rewritten = Some(());
                }
            }
        }
        is_kept.push(copies.iter().any(|&copy| ir.has_uses(copy)));
    }
    if !is_kept.contains(&false) {
        return rewritten;
    }
    ir.retain_operands(cond_end, |index, _| index == 0 || is_kept[index - 1]);
    ir.retain_operands(body_end, |index, _| is_kept[index]);
    ir.retain_operands(op, |index, _| is_kept[index]);
    ir.retain_results(op, |index| is_kept[index]);
    for block in [cond, body] {
        ir.retain_args(block, |index| is_kept[index]);
    }
    Some(())
}

fn through_identities(ir: &Body, mut value: Value) -> Value {
    while let Some(op) = ir.defining_op(value)
        && is_identity(ir, op)
    {
        let Some(&input) = ir.operands(op).get(ir.index_of(value)) else { break };
        value = input;
    }
    value
}
