//! Keeps the ops that only pass a tensor on beside it, when it lies on a TPU.
//!
//! ```text
//! %x = "tf.A"() {device = "/device:TPU:0"}
//! %y = "tf.Identity"(%x)                      =>   %y = "tf.Identity"(%x) {device = "/device:TPU:0"}
//! ```

use crate::prelude::*;
use atoll_dialect_device::{DeviceName, assigned_device};
use atoll_dialect_executor::{
    Enter, Exit, Graph, Island, LoopCond, Merge, NextIterationSink, NextIterationSource, Switch,
    data_inputs,
};

/// `--tf-tpu-device-propagation`.
pub static DEVICE_PROPAGATION: Pass = Pass::per_function(
    "tf-tpu-device-propagation",
    "Places identities, shapes, control flow nodes and results on the TPU of their inputs.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let Some(graph) = Graph::of_function(ir) else { return Ok(()) };
    if ir.operands(ir.terminator(ir.root())) != ir.results(graph) {
        return Ok(());
    }
    let mut pending = Vec::new();
    for node in graph.nodes(ir) {
        let wrapped = ir.cast::<Island>(node).map_or(Some(node), |island| island.wrapped_op(ir));
        let Some(op) = wrapped else { return Ok(()) };
        if follows_inputs(ir, op) && assigned_device(ir, op).is_none() {
            pending.push(node);
        }
    }
    // One pass in order is enough, but for what a loop carries back to its start.
    for node in pending {
        let mut revisit = Vec::new();
        if let Some(source) = place(ir, node).filter(|&placed| placed != node) {
            revisit.extend(ir.result_users(source));
        }
        while let Some(user) = revisit.pop() {
            let node = ir.ancestor_in(ir.body(graph), user);
            if let Some(placed) = node.and_then(|node| place(ir, node)) {
                revisit.extend(ir.result_users(placed));
            }
        }
    }
    place_results(ir, graph);
    Ok(())
}

/// The op that bears the attributes of `node`. Each island is known to wrap one.
fn op_of(ir: &Body, node: Op) -> Option<Op> {
    ir.cast::<Island>(node).map_or(Some(node), |island| island.only_op(ir))
}

fn follows_inputs(ir: &Body, op: Op) -> bool {
    matches!(Tf::of(ir, op), Some(Tf::Identity | Tf::IdentityN | Tf::Shape))
        || [Enter::DEF, Exit::DEF, Merge::DEF, Switch::DEF, NextIterationSink::DEF]
            .contains(&ir.def(op))
}

/// Puts `node` on the TPU that has all its inputs, if it may follow them. Returns the node whose
/// results have moved.
fn place(ir: &mut Body, node: Op) -> Option<Op> {
    let op = op_of(ir, node)?;
    if !follows_inputs(ir, op) || assigned_device(ir, op).is_some() {
        return None;
    }
    let source = ir.cast::<NextIterationSink>(op).and_then(|sink| sink.source(ir));
    let inputs = match data_inputs(ir, op) {
        [_token, data @ ..] if source.is_some() => data,
        // The condition of a loop is sent to every device that takes part in it.
        [data @ .., predicate] if ir.isa::<Switch>(op) && is_loop_condition(ir, *predicate) => data,
        all => all,
    };
    let (&first, rest) = inputs.split_first()?;
    let device = device_of(ir, first).filter(|device| is_tpu(device))?.clone();
    if rest.iter().any(|&input| device_of(ir, input) != Some(&device)) {
        return None;
    }
    if let Some(source) = source {
        if assigned_device(ir, source).is_some() {
            return None;
        }
        ir.set_attr(source, keys::DEVICE, &device);
    }
    ir.set_attr(op, keys::DEVICE, device);
    Some(source.map_or(node, View::op))
}

fn is_loop_condition(ir: &Body, value: Value) -> bool {
    ir.defined_by::<LoopCond>(value).is_some()
}

fn device_of(ir: &Body, value: Value) -> Option<&Bytes> {
    let Some(node) = ir.defining_op(value) else {
        return ir.arg_attr(ir.func_arg_index(value)?, keys::ARG_DEVICE)?.as_bytes();
    };
    let device = assigned_device(ir, op_of(ir, node)?);
    match ir.cast::<NextIterationSource>(node) {
        Some(source) if assigned_device(ir, source.sink(ir).map_or(node, View::op)) != device => {
            None
        }
        _ => device,
    }
}

fn is_tpu(device: &Bytes) -> bool {
    device.as_str().and_then(|name| DeviceName::parse(name)?.kind) == Some("TPU")
}

fn place_results(ir: &mut Body, graph: Graph) {
    let (mut all, mut is_changed) = (ir.all_result_attrs(), false);
    for (attrs, &value) in all.iter_mut().zip(data_inputs(ir, graph.fetch(ir))) {
        let is_free =
            attrs.get(keys::ARG_DEVICE).and_then(Attr::as_bytes).is_none_or(|it| it.is_empty());
        if let Some(device) = device_of(ir, value).filter(|device| is_free && is_tpu(device)) {
            (*attrs, is_changed) = (attrs.with(keys::ARG_DEVICE, device), true);
        }
    }
    if is_changed {
        ir.set_all_result_attrs(all);
    }
}
