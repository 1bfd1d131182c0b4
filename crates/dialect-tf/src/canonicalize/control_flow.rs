//! Rewrites of branches and loops.

use super::draft::{Draft, Rewritten, can_stand_for};
use crate::ops::{Cast, constant_tensor};
use crate::{Tf, keys};
use atoll_ir_core::{Body, Op, Value, dict};

/// The first operand of `op`, if it is a constant with one number in every place.
fn known_choice(ir: &Body, op: Op) -> Option<i64> {
    constant_tensor(ir, *ir.operands(op).first()?)?.splat_int()
}

pub(super) fn erase_if_true(ir: &mut Body, op: Op) -> Rewritten {
    (known_choice(ir, op)? != 0).then(|| ir.erase(op))
}

/// An `If` or a `Case` whose choice is known is a call. Otherwise it loses `output_shapes`, which
/// its types repeat.
pub(super) fn call_known_branch(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    let Some(choice) = known_choice(ir, op) else {
        return ir.remove_attr(op, "output_shapes").map(drop);
    };
    let callee = match kind {
        Tf::If => ir.attr(op, if choice != 0 { keys::THEN_BRANCH } else { keys::ELSE_BRANCH }),
        _ => {
            let branches = ir.array_attr(op, keys::BRANCHES)?;
            usize::try_from(choice).ok().and_then(|index| branches.get(index)).or(branches.last())
        }
    };
    let attrs = dict! {
        keys::F => callee?.clone(), "config" => "", "config_proto" => "", "executor_type" => ""
    };
    let call = match (kind, ir.bool_attr(op, keys::IS_STATELESS)) {
        (Tf::If, Some(false)) => Tf::StatefulPartitionedCall,
        _ => Tf::PartitionedCall,
    };
    let args = ir.operands(op)[1..].to_vec();
    Draft::new(ir, op).finish(call, &args, &attrs)
}

/// An `IfRegion` whose choice is known gives way to the ops of that branch.
pub(super) fn keep_known_branch(ir: &mut Body, op: Op) -> Rewritten {
    let block = ir.region_block(op, usize::from(known_choice(ir, op)? == 0));
    let mut values = ir.operands(ir.block_terminator(block)).to_vec();
    let ops: Vec<Op> = ir.ops_without_terminator(block).collect();
    ops.into_iter().for_each(|inner| ir.move_before(inner, op));
    for (value, ty) in values.iter_mut().zip(ir.result_types(op)) {
        if ir.ty(*value) != ty {
            *value = Cast::build(&mut ir.before(op), *value, ty);
        }
    }
    ir.replace_op(op, &values);
    Some(())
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
    common.iter().find_map(|&value| value)?;
    for (index, value) in common.iter().enumerate() {
        value.inspect(|&value| ir.replace_uses(ir.result(op, index), value));
    }
    ends.iter().for_each(|&end| ir.retain_operands(end, |index, _| common[index].is_none()));
    ir.retain_results(op, |index| common[index].is_none());
    Some(())
}

/// Casts each initial value of a loop to the type that both its regions expect.
pub(super) fn cast_initial_values(ir: &mut Body, op: Op) -> Rewritten {
    let (cond, body) = (ir.region_block(op, 0), ir.region_block(op, 1));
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
pub(super) fn drop_invariants(ir: &mut Body, op: Op) -> Rewritten {
    let (cond, body) = (ir.region_block(op, 0), ir.region_block(op, 1));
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
    [cond, body].into_iter().for_each(|block| ir.retain_args(block, |index| is_kept[index]));
    Some(())
}

fn through_identities(ir: &Body, mut value: Value) -> Value {
    let is_identity = |&op: &Op| matches!(Tf::of(ir, op), Some(Tf::Identity | Tf::IdentityN));
    while let Some(op) = ir.defining_op(value).filter(is_identity) {
        let Some(&input) = ir.operands(op).get(ir.index_of(value)) else { break };
        value = input;
    }
    value
}
