//! Gathers ops of the same device into launches.
//!
//! ```text
//! %a = "tf.A"(%x) {device = "gpu"}         %b = launch "gpu" {
//! %b = "tf.B"(%a) {device = "gpu"}    =>     "tf.B"("tf.A"(%x))
//! %c = "tf.C"(%b)                          }
//!                                          %c = "tf.C"(%b)
//! ```
//!
//! An op joins the latest group of its device unless it waits for an op outside that group which in
//! turn waits for the group, or whose side effect comes after the group's start. Groups form in a
//! function's own blocks and in its islands.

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
        for block in blocks {
            for (device, members) in groups(ir, block, &effects[func]) {
                gather(ir, &members, &effects[func], |b| Launch::build(b, device, |_| []))?;
                for op in members {
                    ir.remove_attr(op, keys::DEVICE);
                }
            }
        }
    }
    Ok(())
}

/// Ops that will share a launch.
#[derive(Default)]
struct Group {
    members: IndexSet<Op>,
    /// The other ops that wait for a member. They include the whole of any group that does.
    waiting: HashSet<Op>,
}

impl Group {
    /// Whether `op` comes after the group's start without being in it.
    fn is_passed_by(&self, ir: &Body, op: Op) -> bool {
        !self.members.contains(&op)
            && self.members.first().is_some_and(|&first| ir.is_before(first, op))
    }

    fn precedes(&self, op: &Op) -> bool {
        self.members.contains(op) || self.waiting.contains(op)
    }
}

/// The device and the ops of each launch to make in `block`.
fn groups(ir: &Body, block: Block, effects: &FunctionEffects) -> Vec<(Bytes, Vec<Op>)> {
    let (mut open, mut closed) = (IndexMap::<&Bytes, Group>::default(), Vec::new());
    let mut awaited = Vec::new();
    for op in ir.ops_without_terminator(block) {
        awaited.clear();
        let operands = ir.walk(op).flat_map(|user| ir.operands(user));
        awaited.extend(operands.filter_map(|&value| ir.defining_op(value)));
        awaited.extend(effects.predecessors(op));

        // An op that cannot do without its `device` is placed already.
        let is_placed = ir.def(op).properties().contains(&keys::DEVICE);
        let device = if is_placed { None } else { assigned_device(ir, op) };
        let mut own = Group::default();
        if let Some(device) = device {
            own = std::mem::take(open.entry(device).or_default());
            if awaited.iter().any(|other| own.waiting.contains(other))
                || effects.predecessors(op).iter().any(|&other| own.is_passed_by(ir, other))
            {
                closed.push((device, std::mem::take(&mut own).members));
            }
        }
        for other in open.values_mut() {
            if own.members.first().is_some_and(|first| other.waiting.contains(first)) {
                other.waiting.insert(op);
            } else if awaited.iter().any(|earlier| other.precedes(earlier)) {
                other.waiting.extend(own.members.iter().chain(&own.waiting).chain([&op]));
            }
        }
        if let Some(device) = device {
            own.members.insert(op);
            open[device] = own;
        }
    }
    closed.extend(open.into_iter().map(|(device, group)| (device, group.members)));
    closed.into_iter().map(|(device, ops)| (device.clone(), ops.into_iter().collect())).collect()
}
