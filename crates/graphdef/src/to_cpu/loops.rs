//! Makes each trip of a loop end before the next begins.
//!
//! That is how a TPU runs loops. TensorFlow overlaps trips, and would then let them race for a
//! variable or for the numbers of a seeded op.

use super::placement::nodes_on_tpu;
use crate::graph::Node;
use crate::graph::frames::is_enter;
use crate::graph::program::Program;
use atoll_dialect_tf::keys;

pub(super) fn serialize_on_tpu(program: &mut Program) {
    for (function, id) in nodes_on_tpu(program) {
        serialize(&mut program[function].body[id]);
    }
}

/// Does nothing to a node that starts no loop.
pub(super) fn serialize(node: &mut Node) {
    if is_enter(node) || matches!(&*node.op, "While" | "StatelessWhile") {
        node.set(keys::PARALLEL_ITERATIONS, 1i64);
    }
}
