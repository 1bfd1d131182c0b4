//! Gathers the one-op islands of each TPU cluster into one island.
//!
//! ```text
//! %i, %_ = island wraps "tf.TPUReplicatedInput"(%x)         %a, %_ = island {
//! %h, %_ = island wraps "tf.Host"()                    =>     %i = "tf.TPUReplicatedInput"(%x)
//! %a, %_ = island wraps "tf.Add"(%i, %h) {cluster}            %s = "tf.Add"(%i, %h) {cluster}
//!                                                             tf_executor.yield %s
//!                                                           }    // after the island of %h
//! ```
//!
//! The ops that carry values in and out of the cluster come along, as do calls of functions that
//! hold ops of the cluster. What a `TPUPartitionedCall` runs is left alone.

mod members;
mod order;

use super::islands::merge;
use super::v1::SKIP_OUTLINING;
use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island};
use atoll_dialect_tf::ops::Identity;
use members::{Cluster, Holders, find_clusters};

/// `--tf-executor-tpu-v1-island-coarsening`.
pub static V1_ISLAND_COARSENING: Pass = Pass::per_module(
    "tf-executor-tpu-v1-island-coarsening",
    "Merges the islands of each TPU cluster into one.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let (holders, skipped) = (Holders::new(module), run_by_partitioned_calls(module));
    for func in module.funcs() {
        let ir = &mut module[func];
        if skipped.contains(&func) {
            ir.set_attr(ir.root(), SKIP_OUTLINING, true);
            continue;
        }
        for graph in ir.snapshot::<Graph>() {
            coarsen(ir, graph, &holders)?;
        }
    }
    Ok(())
}

fn run_by_partitioned_calls(module: &Module) -> IndexSet<Func> {
    let mut funcs = IndexSet::default();
    for (_, ir) in module.bodies() {
        let calls = ir.snapshot_of(&[Tf::TPUPartitionedCall]).into_iter();
        funcs.extend(calls.filter_map(|call| module.callee(ir, call, keys::F)));
    }

    module.reachable_funcs(funcs)
}

fn coarsen(ir: &mut Body, graph: Graph, holders: &Holders) -> Result {
    let clusters = find_clusters(ir, graph, holders)?;
    let mut merged = Vec::new();
    for Cluster { first, islands } in clusters.into_iter().filter(|c| c.islands.len() > 1) {
        let (controls, count) = controls(ir, first, &islands);
        let island = merge(ir, &islands, first, &controls);
        merged.push((island, count));
    }
    for island in Vec::from_iter(graph.nodes(ir).filter_map(|node| ir.cast::<Island>(node))) {
        if island.wrapped_op(ir).is_none() {
            erase_unmarked_identities(ir, island);
        }
    }
    if merged.is_empty() || order::sort(ir, graph) {
        return Ok(());
    }
    // A node that only control edges tie between two ops of a cluster runs after all of it.
    for &(island, count) in &merged {
        ir.retain_operands(island, |index, _| index < count);
    }
    if !order::sort(ir, graph) {
        return Err(ir
            .error(graph, "has a TPU cluster that depends on its own results through other ops")
            .help("add those ops to the cluster, or mark them for outside compilation"));
    }
    ir.warn(
        ir.error(graph, "has control edges that leave a TPU cluster and return; some are dropped"),
    );
    Ok(())
}

/// What the merged island waits for: all that `first` does, whose count is returned too, and then
/// what else may have effects.
fn controls(ir: &Body, first: Island, islands: &[Island]) -> (Vec<Value>, usize) {
    let mut seen: HashSet<Value> = islands.iter().map(|island| island.control(ir)).collect();
    let mut controls = ir.operands(first).to_vec();
    controls.retain(|control| !seen.contains(control));
    let count = controls.len();
    seen.extend(&controls);
    let is_idle = |source: Island| {
        ir.operands(source).is_empty()
            && source.wrapped_op(ir).is_some_and(|op| ir.is_effect_free(op))
    };
    let others = islands.iter().flat_map(|&island| ir.operands(island));
    controls.extend(others.filter(|&&c| seen.insert(c) && !ir.defined_by(c).is_some_and(is_idle)));
    (controls, count)
}

/// Later passes would take an identity without the cluster's marks for an op of the host.
fn erase_unmarked_identities(ir: &mut Body, island: Island) {
    for op in ir.ops(ir.body(island)).collect::<Vec<_>>() {
        let is_marked =
            ir.has_attr(op, keys::REPLICATION_INFO) || ir.has_attr(op, keys::COMPILE_DEVICE_TYPE);
        if ir.isa::<Identity>(op) && !is_marked {
            ir.forward_results(op, op);
            ir.erase(op);
        }
    }
    // An identity may have changed the type of what it passed on.
    let end = island.yield_op(ir);
    for index in 0..ir.operands(end).len() {
        let (inner, ty) = (ir.operand(end, index), ir.ty(ir.result(island, index)));
        if ir.ty(inner) != ty {
            let kept = Identity::build_as(&mut ir.before(end), inner, ty).output(ir);
            ir.set_operand(end, index, kept);
        }
    }
}
