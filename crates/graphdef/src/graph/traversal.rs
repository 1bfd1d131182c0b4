//! Searches that work on any edges: those of nodes, or those between functions.

use atoll_ir_core::collections::IndexSet;

/// `seeds`, and all that `next` leads to from them, breadth first.
pub fn closure<T: Copy + Eq + std::hash::Hash, I: IntoIterator<Item = T>>(
    seeds: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> I,
) -> IndexSet<T> {
    let (mut found, mut done) = (IndexSet::from_iter(seeds), 0);
    while let Some(&item) = found.get_index(done) {
        found.extend(next(item));
        done += 1;
    }
    found
}

/// For each of `count` vertices, a number that it shares with just those that it both reaches and
/// is reached from. This is Kosaraju's algorithm.
pub fn strong_components(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let (mut successors, mut predecessors) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &(from, to) in edges {
        successors[from].push(to);
        predecessors[to].push(from);
    }

    let (mut postorder, mut is_seen) = (Vec::with_capacity(count), vec![false; count]);
    let mut stack = Vec::from_iter((0..count).map(|vertex| (vertex, false)));
    while let Some((vertex, is_done)) = stack.pop() {
        if is_done {
            postorder.push(vertex);
        } else if !std::mem::replace(&mut is_seen[vertex], true) {
            stack.push((vertex, true));
            stack.extend(successors[vertex].iter().map(|&next| (next, false)));
        }
    }

    let (mut components, mut worklist) = (vec![usize::MAX; count], Vec::new());
    for root in postorder.into_iter().rev() {
        worklist.push(root);
        while let Some(vertex) = worklist.pop() {
            if components[vertex] == usize::MAX {
                components[vertex] = root;
                worklist.extend(&predecessors[vertex]);
            }
        }
    }
    components
}
