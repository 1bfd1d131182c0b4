//! Puts the nodes of a graph back in an order in which each follows what it uses.

use crate::executor::islands::producers;
use crate::prelude::*;
use atoll_dialect_executor::Graph;

/// Orders the nodes as repeated sweeps would, each of which takes every node that is ready when it
/// gets there. If they form a cycle, changes nothing and returns false.
pub(super) fn sort(ir: &mut Body, graph: Graph) -> bool {
    let nodes: IndexSet<Op> = graph.nodes(ir).collect();
    let (mut missing, mut users) = (vec![0_usize; nodes.len()], vec![Vec::new(); nodes.len()]);
    for (index, &node) in nodes.iter().enumerate() {
        for producer in producers(ir, node).filter_map(|op| nodes.get_index_of(&op)) {
            missing[index] += 1;
            users[producer].push(index);
        }
    }
    let mut ready: Vec<usize> = (0..nodes.len()).filter(|&index| missing[index] == 0).collect();
    let (mut sweeps, mut order) = (vec![0; nodes.len()], Vec::with_capacity(nodes.len()));
    while let Some(index) = ready.pop() {
        order.push((sweeps[index], index));
        for &user in &users[index] {
            sweeps[user] = sweeps[user].max(sweeps[index] + usize::from(user < index));
            missing[user] -= 1;
            if missing[user] == 0 {
                ready.push(user);
            }
        }
    }
    if order.len() < nodes.len() {
        return false;
    }
    order.sort_unstable();
    let fetch = graph.fetch(ir);
    for (_, index) in order.into_iter().filter(|&(sweep, _)| sweep > 0) {
        ir.move_before(nodes[index], fetch);
    }
    true
}
