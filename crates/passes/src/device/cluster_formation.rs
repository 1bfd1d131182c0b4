//! Gathers ops of the same device into launches.
//!
//! ```text
//! %a = "tf.A"(%x) {device = "gpu"}         %b = launch "gpu" {
//! %b = "tf.B"(%a) {device = "gpu"}    =>     "tf.B"("tf.A"(%x))
//! %c = "tf.C"(%b)                          }
//!                                          %c = "tf.C"(%b)
//! ```
//!
//! An op joins the latest group of its device unless it waits for another op that comes after the
//! start of that group. Groups form in a function's own blocks and in its islands.

use crate::analysis::{FunctionEffects, SideEffects};
use crate::gather::gather;
use crate::prelude::*;
use atoll_dialect_device::{Launch, assigned_device};
use atoll_dialect_executor::Island;

/// `--tf-device-cluster-formation`.
pub static CLUSTER_FORMATION: Pass = Pass::per_module(
    "tf-device-cluster-formation",
    "Gathers ops that have the same device into launches.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let effects = SideEffects::of(module, cx);
    for func in module.funcs() {
        let ir = &mut module[func];
        let mut blocks = ir.blocks(ir.func_region()).to_vec();
        blocks.extend(ir.snapshot::<Island>().into_iter().map(|island| ir.body(island)));
        blocks.into_iter().try_for_each(|block| form_in_block(ir, block, &effects[func]))?;
    }
    Ok(())
}

/// The ops that will share a launch, the first of them first.
type Group = IndexSet<Op>;

fn form_in_block(ir: &mut Body, block: Block, effects: &FunctionEffects) -> Result {
    let mut open = IndexMap::<Bytes, Group>::default();
    for op in ir.ops_without_terminator(block).collect::<Vec<_>>() {
        // An op that cannot do without its `device` is placed already.
        let is_placed = ir.def(op).properties().contains(&keys::DEVICE);
        let Some(device) = assigned_device(ir, op).filter(|_| !is_placed).cloned() else {
            continue;
        };
        let group = open.entry(device.clone()).or_default();
        if !can_join(ir, block, op, group, effects) {
            launch(ir, device, std::mem::take(group), effects)?;
        }
        group.insert(op);
    }
    open.into_iter().try_for_each(|(device, group)| launch(ir, device, group, effects))
}

fn can_join(ir: &Body, block: Block, op: Op, group: &Group, effects: &FunctionEffects) -> bool {
    let Some(&first) = group.first() else { return true };
    let operands = ir.walk(op).flat_map(|user| ir.operands(user));
    let producers = operands.filter_map(|&value| ir.defining_op(value));
    let awaited = producers.chain(effects.predecessors(op).iter().copied());
    awaited
        .filter_map(|other| ir.ancestor_in(block, other))
        .all(|other| other == op || group.contains(&other) || ir.is_before(other, first))
}

fn launch(ir: &mut Body, device: Bytes, group: Group, effects: &FunctionEffects) -> Result {
    // Other launches may have moved some of the ops since they joined.
    let mut members: Vec<Op> = group.into_iter().collect();
    members.sort_unstable_by_key(|&op| ir.order_key(op));
    gather(ir, &members, effects, |b| Launch::build(b, device, |_| []))?;
    members.into_iter().for_each(|op| _ = ir.remove_attr(op, keys::DEVICE));
    Ok(())
}
