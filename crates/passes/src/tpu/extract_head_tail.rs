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
//! A cluster that has lost any op then returns only values that it makes itself.

use super::host::{all_operands, check_returns, devices, is_marked, producer_in, substitute};
use crate::analysis::{FunctionEffects, SideEffects};
use crate::prelude::*;
use crate::remarks;
use atoll_dialect_device::{Cluster, Launch};
use atoll_dialect_tpu::Devices;
use atoll_dialect_tpu::ops::ENQUEUE_KINDS;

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
        let has_marks = |&cluster: &Cluster| ir.ops(ir.body(cluster)).any(|op| is_marked(ir, op));
        clusters.extend(ir.snapshot().into_iter().filter(has_marks).map(|cluster| (func, cluster)));
    }
    if clusters.is_empty() {
        return Ok(());
    }
    let effects = SideEffects::of(module, cx);
    for (func, cluster) in clusters {
        extract(&mut module[func], cluster, &effects[func], &devices)?;
    }
    Ok(())
}

fn extract(
    ir: &mut Body,
    cluster: Cluster,
    effects: &FunctionEffects,
    devices: &Devices<'_>,
) -> Result {
    check_returns(ir, cluster)?;
    let head = head(ir, ir.body(cluster), effects);
    if !head.is_empty() {
        let host = devices.host_of(ir, cluster.into())?;
        for &op in &head {
            ir.remark(op, || {
                Remark::new(remarks::RUNS_AT_HEAD, "it needs nothing from the device")
            });
        }
        launch(ir, &head, host, Position::Before(cluster.into()));
    }
    let tail = tail(ir, ir.body(cluster), effects);
    if !tail.is_empty() {
        let host = devices.host_of(ir, cluster.into())?;
        extract_tail(ir, cluster, &tail, host);
    }
    if !head.is_empty() || !tail.is_empty() {
        forward_foreign_results(ir, cluster);
    }
    Ok(())
}

/// The marked ops of `block` that wait for no op of the device, in order.
fn head(ir: &Body, block: Block, effects: &FunctionEffects) -> IndexSet<Op> {
    let mut head = IndexSet::default();
    for op in ir.ops_without_terminator(block).filter(|&op| is_marked(ir, op)) {
        let earlier = effects.predecessors(op).iter().rev();
        let is_in_order = is_embedding(ir, op)
            || keeps_order(ir, effects, op, earlier, |earlier| head.contains(&earlier));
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
        if keeps_order(ir, effects, op, effects.successors(op).iter(), can_wait)
            && users.all(can_wait)
        {
            tail.insert(op);
        }
    }
    tail.reverse();
    tail
}

/// Whether `op` may leave the cluster, given the ops that it is ordered with, nearest first.
///
/// TensorFlow asks only that the nearest `leaves` too, and so lets a print pass a random op. Any
/// other that truly conflicts with `op` must leave as well.
fn keeps_order<'a>(
    ir: &Body,
    effects: &FunctionEffects,
    op: Op,
    ordered: impl Iterator<Item = &'a Op>,
    leaves: impl Fn(Op) -> bool,
) -> bool {
    let mut ordered = ordered.copied().filter(|&other| !is_embedding(ir, other));
    ordered.next().is_none_or(&leaves)
        && ordered.all(|other| leaves(other) || !effects.may_share_state(ir, op, other))
}

/// Whether `op` is part of a step of the embedding engine, which runs apart from both device and host.
fn is_embedding(ir: &Body, op: Op) -> bool {
    Tf::of(ir, op).is_some_and(|kind| {
        ENQUEUE_KINDS.contains(&kind)
            || matches!(kind, Tf::RecvTPUEmbeddingActivations | Tf::SendTPUEmbeddingGradients)
    })
}

fn extract_tail(ir: &mut Body, cluster: Cluster, tail: &IndexSet<Op>, host: String) {
    let (block, end) = (ir.body(cluster), ir.terminator(cluster));
    let mut outside = ValueMap::new();
    let mut is_first = Vec::new();
    for index in 0..ir.results(cluster).len() {
        let (value, result) = (ir.operand(end, index), ir.result(cluster, index));
        is_first.push(outside.get(value).is_none());
        match outside.get(value) {
            Some(first) => ir.replace_uses(result, first),
            None => outside.insert(value, result),
        }
    }
    ir.retain_results(cluster, |index| is_first[index]);
    ir.retain_operands(end, |index, _| is_first[index]);

    let needed: IndexSet<Value> = (tail.iter().rev())
        .flat_map(|&op| all_operands(ir, op))
        .filter(|&value| producer_in(ir, block, value).is_some_and(|op| !tail.contains(&op)))
        .collect();
    let mut map = ValueMap::new();
    for value in needed {
        let result = outside.get(value).unwrap_or_else(|| {
            ir.push_operand(end, value);
            ir.push_result(cluster, ir.ty(value))
        });
        map.insert(value, result);
    }

    for &op in tail {
        ir.remark(op, || Remark::new(remarks::RUNS_AT_TAIL, "the device needs nothing from it"));
    }
    let after = ir.after(cluster).position();
    let launch = launch(ir, tail, host, after);
    substitute(ir, &[launch.into()], &map);
}

/// Moves `ops` to a new launch at `position`, which returns the values that other ops use.
fn launch(ir: &mut Body, ops: &IndexSet<Op>, host: String, position: Position) -> Launch {
    let launch = Launch::build(&mut ir.at(position), host, |b| {
        for &op in ops {
            b.insert(op);
            b.remove_attr(op, keys::OUTSIDE_COMPILATION);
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
    if is_own.contains(&false) {
        for index in (0..is_own.len()).filter(|&index| !is_own[index]) {
            ir.replace_uses(ir.result(cluster, index), ir.operand(end, index));
        }
        ir.retain_results(cluster, |index| is_own[index]);
        ir.retain_operands(end, |index, _| is_own[index]);
    }
}
