//! Searches from many starting points at once, in time linear in what they reach.

use crate::prelude::*;
use std::hash::Hash;
use std::ops::Range;

/// For each of `starts`, the nearest thing that `visit` finds; of equally near ones, the first.
/// `visit` either finds something at a node, or lists the nodes to go on to.
pub(super) fn nearest<N: Copy + Eq + Hash, T: Copy>(
    starts: &[N],
    mut visit: impl FnMut(N, &mut Vec<N>) -> Option<T>,
) -> Vec<Option<T>> {
    let mut nodes: IndexSet<N> = starts.iter().copied().collect();
    let (mut found, mut spans) = (Vec::new(), Vec::<Range<usize>>::new());
    let (mut edges, mut next) = (Vec::new(), Vec::new());
    while let Some(&node) = nodes.get_index(found.len()) {
        next.clear();
        let (here, first_edge) = (visit(node, &mut next), edges.len());
        if here.is_none() {
            edges.extend(next.iter().map(|&node| nodes.insert_full(node).0));
        }
        found.push(here);
        spans.push(first_edge..edges.len());
    }

    // Hand what was found back along the edges, nearest first.
    let mut queue: Vec<usize> = (0..found.len()).filter(|&node| found[node].is_some()).collect();
    if !queue.is_empty() {
        let mut sources = vec![Vec::new(); found.len()];
        for (node, span) in spans.iter().enumerate() {
            for &target in &edges[span.clone()] {
                sources[target].push(node);
            }
        }
        let mut distance: Vec<_> = found.iter().map(|here| here.map(|_| 0_usize)).collect();
        let mut done = 0;
        while let Some(&node) = queue.get(done) {
            done += 1;
            for &source in &sources[node] {
                if distance[source].is_none() {
                    let mut targets = edges[spans[source].clone()].iter();
                    let first = targets.find(|&&target| distance[target] == distance[node]);
                    found[source] = first.and_then(|&target| found[target]);
                    distance[source] = distance[node].map(|steps| steps + 1);
                    queue.push(source);
                }
            }
        }
    }
    starts.iter().map(|start| found[nodes.get_index_of(start)?]).collect()
}

/// Like [`nearest`], but follows the last node that `visit` lists to its end before any other.
pub(super) fn first_in_depth<N: Copy + Eq + Hash, T: Copy>(
    starts: &[N],
    mut visit: impl FnMut(N, &mut Vec<N>) -> Option<T>,
) -> Vec<Option<T>> {
    let mut known: HashMap<N, Option<T>> = HashMap::new();
    let search = |&start: &N| {
        // Each node of the path has the length of `pending` from before it added to it.
        let (mut pending, mut path) = (vec![start], Vec::<(N, usize)>::new());
        while let Some(node) = pending.pop() {
            while path.last().is_some_and(|&(_, base)| base > pending.len()) {
                path.pop();
            }
            let found = *known.entry(node).or_insert_with(|| {
                path.push((node, pending.len()));
                visit(node, &mut pending)
            });
            if found.is_some() {
                known.extend(path.iter().map(|&(node, _)| (node, found)));
                return found;
            }
        }
        None
    };
    starts.iter().map(search).collect()
}
