//! Puts the nodes of a graph back in an order in which each follows what it uses.

use crate::executor::islands::producers;
use crate::prelude::*;
use atoll_dialect_executor::Graph;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Orders the nodes by always taking the first that is ready. If they form a cycle, changes nothing
/// and returns false.
pub(super) fn sort(ir: &mut Body, graph: Graph) -> bool {
    let nodes: IndexSet<Op> = graph.nodes(ir).collect();
    let (mut missing, mut users) = (vec![0_usize; nodes.len()], vec![Vec::new(); nodes.len()]);
    for (index, &node) in nodes.iter().enumerate() {
        for producer in producers(ir, node).filter_map(|op| nodes.get_index_of(&op)) {
            missing[index] += 1;
            users[producer].push(index);
        }
    }
    let sources = (0..nodes.len()).filter(|&index| missing[index] == 0);
    let mut ready: BinaryHeap<_> = sources.map(Reverse).collect();
    let mut order = Vec::with_capacity(nodes.len());
    while let Some(Reverse(index)) = ready.pop() {
        order.push(nodes[index]);
        for &user in &users[index] {
            missing[user] -= 1;
            if missing[user] == 0 {
                ready.push(Reverse(user));
            }
        }
    }
    if order.len() < nodes.len() {
        return false;
    }
    let fetch = graph.fetch(ir);
    for node in order {
        ir.move_before(node, fetch);
    }
    true
}
