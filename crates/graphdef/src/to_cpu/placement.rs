//! Finds the nodes that run on a TPU.

use crate::graph::program::{FunctionId, Program};
use crate::graph::{Node, NodeId};
use atoll_dialect_tf::keys;

/// Those that are marked or placed so, and those of the functions that they run.
pub(super) fn nodes_on_tpu(program: &Program) -> Vec<(FunctionId, NodeId)> {
    let is_marked = |node: &Node| {
        node.has(keys::TPU_REPLICATE)
            || node.has(keys::REPLICATION_INFO)
            || node.device.contains("TPU")
            || node.text(keys::COMPILE_DEVICE_TYPE).as_deref() == Some("TPU")
    };
    let calls =
        program.nodes().filter(|(_, _, node)| is_marked(node) && !node.is_outside_compiled());
    let called = program.reachable(calls.flat_map(|(_, _, node)| program.callees(node)));
    let on_tpu = program.nodes().filter(|(function, _, node)| {
        (called.contains(function) || is_marked(node)) && !node.is_outside_compiled()
    });
    on_tpu.map(|(function, id, _)| (function, id)).collect()
}
