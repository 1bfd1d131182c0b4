//! Moves out of a cluster the host's ops that can run before it or after it, and so need no
//! transfer while it runs.
//!
//! ```text
//! %r = cluster {                                    %a = launch "CPU" { "tf.A"(%x) }
//!   %a = "tf.A"(%x) {_xla_outside_compilation}      %b = cluster { "tf.B"(%a) }
//!   %b = "tf.B"(%a)                            =>   %r = launch "CPU" { "tf.C"(%b) }
//!   "tf.C"(%b) {_xla_outside_compilation}
//! }
//! ```
//!
//! Afterwards a cluster returns only values that it makes itself.

use super::host::{all_operands, devices, is_marked, producer_in};
use crate::analysis::{FunctionEffects, SideEffects};
use crate::prelude::*;
use crate::remarks;
use atoll_dialect_device::{Cluster, Launch};

/// `--tf-extract-head-tail-outside-compilation`.
pub static EXTRACT_HEAD_TAIL: Pass = Pass::per_module(
    "tf-extract-head-tail-outside-compilation",
    "Moves the host's ops at the start and at the end of each cluster out of it.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let devices = devices(module, cx.module_attrs())?;
    let mut clusters = Vec::new();
    for (func, ir) in module.bodies() {
        let has_marks = |cluster| ir.ops(ir.body(cluster)).any(|op| is_marked(ir, op));
        clusters.extend(ir.snapshot::<Cluster>().into_iter().map(|it| (func, it, has_marks(it))));
    }
    let effects =
        clusters.iter().any(|&(.., has_marks)| has_marks).then(|| SideEffects::of(module, cx));

    for (func, cluster, has_marks) in clusters {
        let ir = &mut module[func];
        if let Some(effects) = effects.as_ref().filter(|_| has_marks) {
            let head = head(ir, ir.body(cluster), &effects[func]);
            if !head.is_empty() {
                let host = devices.host_of(ir, cluster.into())?;
                for &op in &head {
                    ir.remark(op, || {
                        Remark::new(remarks::RUNS_AT_HEAD, "it needs nothing from the device")
                    });
                }
                launch(ir, &head, host, Position::Before(cluster.into()));
            }
            let tail = tail(ir, ir.body(cluster), &effects[func]);
            if !tail.is_empty() {
                let host = devices.host_of(ir, cluster.into())?;
                extract_tail(ir, cluster, &tail, host);
            }
        }
        forward_foreign_results(ir, cluster);
    }
    Ok(())
}

/// The marked ops of `block` that wait for no op of the device, in order.
fn head(ir: &Body, block: Block, effects: &FunctionEffects) -> IndexSet<Op> {
    let mut head = IndexSet::default();
    for op in ir.ops_without_terminator(block).filter(|&op| is_marked(ir, op)) {
        let is_in_order = is_enqueue(ir, op)
            || effects
                .predecessors(op)
                .iter()
                .all(|earlier| head.contains(earlier) || is_embedding(ir, *earlier));
        let mut producers = all_operands(ir, op).filter_map(|value| producer_in(ir, block, value));
        if is_in_order && producers.all(|producer| head.contains(&producer)) {
            head.insert(op);
        }
    }
    head
}

/// The marked ops of `block` for which no op of the device waits, in order.
fn tail(ir: &Body, block: Block, effects: &FunctionEffects) -> IndexSet<Op> {
    let end = ir.block_terminator(block);
    let mut tail = IndexSet::default();
    for op in ir.ops_without_terminator(block).rev().filter(|&op| is_marked(ir, op)) {
        let can_wait = |later: Op| later == end || tail.contains(&later);
        let mut users = ir.result_users(op).filter_map(|user| ir.ancestor_in(block, user));
        if effects.successors(op).iter().all(|&later| can_wait(later) || is_embedding(ir, later))
            && users.all(can_wait)
        {
            tail.insert(op);
        }
    }
    tail.reverse();
    tail
}

/// An enqueue feeds the embedding engine for the step that follows, whatever else that step does.
fn is_enqueue(ir: &Body, op: Op) -> bool {
    Tf::of(ir, op)
        .is_some_and(|kind| super::embedding_enqueue_inputs::ENQUEUE_KINDS.contains(&kind))
}

/// The embedding engine's state is no concern of the host's ops.
fn is_embedding(ir: &Body, op: Op) -> bool {
    matches!(Tf::of(ir, op), Some(Tf::RecvTPUEmbeddingActivations | Tf::SendTPUEmbeddingGradients))
}

fn extract_tail(ir: &mut Body, cluster: Cluster, tail: &IndexSet<Op>, host: String) {
    let (block, end) = (ir.body(cluster), ir.terminator(cluster));
    let is_from_tail =
        |ir: &Body, value| ir.defining_op(value).is_some_and(|op| tail.contains(&op));
    let mut needed: IndexSet<Value> = (tail.iter().rev())
        .flat_map(|&op| all_operands(ir, op))
        .filter(|&value| producer_in(ir, block, value).is_some_and(|op| !tail.contains(&op)))
        .collect();
    let mut outside = ValueMap::new();
    for (&value, &result) in ir.operands(end).iter().zip(ir.results(cluster)) {
        outside.insert(value, result);
    }
    needed.retain(|&value| outside.get(value).is_none());
    for value in needed {
        ir.push_operand(end, value);
        outside.insert(value, ir.push_result(cluster, ir.ty(value)));
    }

    for &op in tail {
        ir.remark(op, || Remark::new(remarks::RUNS_AT_TAIL, "the device needs nothing from it"));
    }
    let after = ir.after(cluster).position();
    let launch = launch(ir, tail, host, after);
    for op in ir.nested(launch).collect::<Vec<_>>() {
        for index in 0..ir.operands(op).len() {
            let value = ir.operand(op, index);
            if let Some(result) = outside.get(value).filter(|_| !is_from_tail(ir, value)) {
                ir.set_operand(op, index, result);
            }
        }
    }
}

/// Moves `ops` to a new launch at `position`, which returns the values that other ops use.
fn launch(ir: &mut Body, ops: &IndexSet<Op>, host: String, position: Position) -> Launch {
    let launch = Launch::build(&mut ir.at(position), host, |b| {
        for &op in ops {
            b.insert(op);
            b.remove_attr(op, keys::OUTSIDE_COMPILATION);
            b.remove_attr(op, keys::DEVICE);
        }
        []
    });
    let end = ir.terminator(launch);
    for &op in ops {
        for value in ir.results(op).to_vec() {
            if ir.users(value).any(|user| !ir.is_inside(user, launch)) {
                let result = ir.push_result(launch, ir.ty(value));
                ir.replace_uses_if(value, result, |ir, it| !ir.is_inside(it.op, launch));
                ir.push_operand(end, value);
            }
        }
    }
    launch
}

/// Drops the results of `cluster` whose values are made outside it. Their users take those values.
fn forward_foreign_results(ir: &mut Body, cluster: Cluster) {
    let end = ir.terminator(cluster);
    let is_own: Vec<bool> =
        ir.operands(end).iter().map(|&value| ir.is_defined_inside(value, cluster)).collect();
    if is_own.contains(&false) && is_own.len() == ir.results(cluster).len() {
        for index in (0..is_own.len()).filter(|&index| !is_own[index]) {
            ir.replace_uses(ir.result(cluster, index), ir.operand(end, index));
        }
        ir.retain_results(cluster, |index| is_own[index]);
        ir.retain_operands(end, |index, _| is_own[index]);
    }
}
