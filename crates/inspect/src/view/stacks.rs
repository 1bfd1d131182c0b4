//! Finds the nodes that would stand side by side and look alike, such as the reads of a hundred
//! variables. Drawn one by one, they make a graph too wide to see.

use super::scene::{Edge, EdgeKind, Node, Role};

/// The row of each node among its siblings: one below its lowest input, or for a node without
/// inputs one above its highest user. No edge joins two nodes of a row, outside of cycles.
pub(super) fn rows(nodes: &[Node], edges: &[Edge], children: &[Vec<usize>]) -> Vec<usize> {
    let (mut parents, mut depths) = (vec![0; nodes.len()], vec![0; nodes.len()]);
    let mut pending = vec![0];
    while let Some(node) = pending.pop() {
        for &child in &children[node] {
            (parents[child], depths[child]) = (node, depths[node] + 1);
            pending.push(child);
        }
    }
    let (mut users, mut waits) = (vec![Vec::new(); nodes.len()], vec![0; nodes.len()]);
    for edge in edges.iter().filter(|edge| edge.kind == EdgeKind::Data) {
        let (mut from, mut to) = (edge.from, edge.to);
        while depths[from] != depths[to] || parents[from] != parents[to] {
            let deeper = if depths[from] > depths[to] { &mut from } else { &mut to };
            *deeper = parents[*deeper];
        }
        if from != to {
            users[from].push(to);
            // An op that also takes a constant is no lower than its like that takes none.
            waits[to] += usize::from(nodes[from].role != Role::Constant);
        }
    }
    let sources = Vec::from_iter((0..nodes.len()).filter(|&node| waits[node] == 0));
    let (mut rows, mut ready) = (vec![0_usize; nodes.len()], sources.clone());
    // Boxes can form cycles. One is broken at a box, where there is one.
    let mut stuck = Vec::from_iter((0..nodes.len()).rev().filter(|&node| waits[node] > 0));
    stuck.sort_by_key(|&node| !children[node].is_empty());
    let mut is_done = vec![false; nodes.len()];
    while let Some(node) = ready.pop().or_else(|| stuck.pop()) {
        if std::mem::replace(&mut is_done[node], true) || nodes[node].role == Role::Constant {
            continue;
        }
        for &user in users[node].iter().filter(|&&user| !is_done[user]) {
            rows[user] = rows[user].max(rows[node] + 1);
            waits[user] -= 1;
            if waits[user] == 0 {
                ready.push(user);
            }
        }
    }
    // Constants come last, since their users may be sources too.
    let (constants, others): (Vec<_>, Vec<_>) =
        sources.iter().partition(|&&node| nodes[node].role == Role::Constant);
    for source in others.into_iter().chain::<Vec<usize>>(constants) {
        rows[source] =
            users[source].iter().map(|&user| rows[user].saturating_sub(1)).min().unwrap_or(0);
    }
    rows
}
