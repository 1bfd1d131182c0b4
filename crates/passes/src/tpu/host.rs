//! What the passes that move a cluster's ops to the host have in common.

use crate::prelude::*;
use atoll_dialect_device::Cluster;
use atoll_dialect_tpu::Devices;

/// Whether `op` itself bears the mark that sends it to the host.
pub(super) fn is_marked(ir: &Body, op: Op) -> bool {
    ir.bytes_attr(op, keys::OUTSIDE_COMPILATION).is_some()
}

/// The marked ops, inner ones first.
pub(super) fn marked_ops(ir: &Body) -> Vec<Op> {
    let mut ops = ir.snapshot_with_attr(keys::OUTSIDE_COMPILATION);
    ops.retain(|&op| is_marked(ir, op));
    ops
}

/// The innermost marked op around `op`.
pub(super) fn marked_ancestor(ir: &Body, op: Op) -> Option<Op> {
    ir.ancestors(op).find(|&outer| is_marked(ir, outer))
}

/// Whether `op` is marked, or inside an op that is.
pub(super) fn is_bound_for_host(ir: &Body, op: Op) -> bool {
    is_marked(ir, op) || marked_ancestor(ir, op).is_some()
}

/// Whether a value of this type can pass into or out of a compiled program.
pub(super) fn is_transferable(ty: Type) -> bool {
    !types::is_string(ty) && !types::is_resource(ty)
}

/// The operands of `op` and of the ops inside it, those of inner ops first.
pub(super) fn all_operands(ir: &Body, op: Op) -> impl Iterator<Item = Value> {
    ir.walk_post(op).flat_map(|user| ir.operands(user)).copied()
}

/// The op of `block` whose result `value` is.
pub(super) fn producer_in(ir: &Body, block: Block, value: Value) -> Option<Op> {
    ir.defining_op(value).filter(|&op| ir.parent_block(op) == Some(block))
}

/// The types of the operands of `op`, then those of its results.
pub(super) fn value_types(ir: &Body, op: Op) -> impl Iterator<Item = Type> {
    ir.operands(op).iter().chain(ir.results(op)).map(|&value| ir.ty(value))
}

/// The devices that the module lists.
pub(super) fn devices<'a>(module: &Module, attrs: &'a Dict) -> Result<Devices<'a>> {
    Devices::of(attrs).map_err(|error| module.error(error.to_string()))
}

/// Checks that `cluster` returns a value for each of its results, which its verifier does not.
pub(super) fn check_returns(ir: &Body, cluster: Cluster) -> Result {
    let (got, want) = (ir.operands(ir.terminator(cluster)).len(), ir.results(cluster).len());
    if got != want {
        return Err(ir.error(cluster, format!("has {want} result(s), but returns {got} value(s)")));
    }
    Ok(())
}

/// Replaces the operands of `ops`, and of the ops inside them, that `map` knows.
pub(super) fn substitute(ir: &mut Body, ops: &[Op], map: &ValueMap) {
    let users: Vec<Op> = ops.iter().flat_map(|&op| ir.walk(op)).collect();
    for user in users {
        for index in 0..ir.operands(user).len() {
            if let Some(value) = map.get(ir.operand(user, index)) {
                ir.set_operand(user, index, value);
            }
        }
    }
}
