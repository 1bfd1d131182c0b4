//! Puts nodes in an order that follows their edges and depends only on their names and devices.

use super::error::error_at;
use super::wiring::Wiring;
use atoll_ir_core::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The vertices for which `is_kept` holds, each after those it reads, and those of one device
/// together where the edges allow.
pub(super) fn order(wiring: &Wiring<'_>, is_kept: &[bool]) -> Result<Vec<usize>> {
    let names = wiring.vertices.iter().map(|vertex| &*vertex.node.name).zip(0..);
    let mut names = Vec::from_iter(names.filter(|&(_, index)| is_kept[index]));
    names.sort_unstable();
    let by_name = Vec::from_iter(names.into_iter().map(|(_, index)| index));
    let sources = Lists::of_sources(wiring);
    let order = reverse_post_order(&sources, &by_name);
    check_acyclic(wiring, &sources, &order)?;
    Ok(grouped_by_device(wiring, &sources, &order))
}

/// A list of vertices for each vertex, in one array.
struct Lists {
    starts: Vec<usize>,
    items: Vec<usize>,
}

impl Lists {
    /// What each vertex waits for: all its sources but those back to the start of a loop.
    fn of_sources(wiring: &Wiring<'_>) -> Lists {
        let mut lists = Lists { starts: vec![0], items: Vec::new() };
        for vertex in &wiring.vertices {
            let is_merge = matches!(&*vertex.node.op, "Merge" | "RefMerge");
            let is_back = |source: usize| is_merge && wiring.vertices[source].is_next_iteration();
            lists.items.extend(vertex.sources().filter(|&source| !is_back(source)));
            lists.starts.push(lists.items.len());
        }
        lists
    }

    /// For each vertex, those of `vertices` that list it, in their order.
    fn inverse(&self, vertices: &[usize]) -> Lists {
        let mut starts = vec![0; self.starts.len()];
        for &source in vertices.iter().flat_map(|&user| self.of(user)) {
            starts[source] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items = vec![0; starts[self.len()]];
        for &user in vertices.iter().rev() {
            for &source in self.of(user) {
                starts[source] -= 1;
                items[starts[source]] = user;
            }
        }
        Lists { starts, items }
    }

    fn len(&self) -> usize {
        self.starts.len() - 1
    }

    fn of(&self, index: usize) -> &[usize] {
        &self.items[self.starts[index]..self.starts[index + 1]]
    }
}

fn reverse_post_order(sources: &Lists, by_name: &[usize]) -> Vec<usize> {
    let users = sources.inverse(by_name);
    let is_root = |&index: &usize| sources.of(index).is_empty();
    // What no root reaches is on or behind a cycle, and is visited last so that it can be reported.
    let starts = by_name.iter().copied().chain(by_name.iter().copied().filter(is_root));
    let mut pending = Vec::from_iter(starts.map(|index| (index, false)));
    let (mut order, mut is_seen) = (Vec::with_capacity(by_name.len()), vec![false; sources.len()]);
    while let Some((index, is_done)) = pending.pop() {
        if is_done {
            order.push(index);
        } else if !std::mem::replace(&mut is_seen[index], true) {
            pending.push((index, true));
            let unseen = users.of(index).iter().filter(|&&user| !is_seen[user]);
            pending.extend(unseen.map(|&user| (user, false)));
        }
    }
    order.reverse();
    order
}

fn check_acyclic(wiring: &Wiring<'_>, sources: &Lists, order: &[usize]) -> Result {
    let mut is_placed = vec![false; wiring.vertices.len()];
    for &index in order {
        if let Some(&later) = sources.of(index).iter().find(|&&source| !is_placed[source]) {
            let [name, other] = [index, later].map(|index| &*wiring.vertices[index].node.name);
            let problem = format!("is on a cycle: it waits for `{other}`, which waits for it");
            return Err(error_at(name, problem)
                .help("only an edge from a `NextIteration` to a `Merge` may close a loop"));
        }
        is_placed[index] = true;
    }
    Ok(())
}

fn grouped_by_device(wiring: &Wiring<'_>, sources: &Lists, order: &[usize]) -> Vec<usize> {
    let mut devices: IndexSet<&str> = IndexSet::from_iter([""]);
    let mut group_of = vec![0; wiring.vertices.len()];
    for &index in order.iter().rev() {
        group_of[index] = devices.insert_full(&*wiring.vertices[index].node.device).0;
    }
    let users = sources.inverse(order);
    let mut waiting = vec![0; wiring.vertices.len()];
    let mut ready =
        Ready { stacks: vec![Vec::new(); devices.len()], groups: BinaryHeap::new(), current: 0 };
    for &index in order.iter().rev() {
        waiting[index] = sources.of(index).len();
        if waiting[index] == 0 {
            ready.push(group_of[index], index);
        }
    }
    let mut grouped = Vec::with_capacity(order.len());
    while let Some(index) = ready.pop() {
        grouped.push(index);
        for &user in users.of(index).iter().rev() {
            waiting[user] -= 1;
            if waiting[user] == 0 {
                ready.push(group_of[user], user);
            }
        }
    }
    grouped
}

/// The vertices that wait for nothing more, by device.
struct Ready {
    stacks: Vec<Vec<usize>>,
    /// The groups that may have a vertex, the lowest first.
    groups: BinaryHeap<Reverse<usize>>,
    current: usize,
}

impl Ready {
    fn push(&mut self, group: usize, index: usize) {
        if self.stacks[group].is_empty() {
            self.groups.push(Reverse(group));
        }
        self.stacks[group].push(index);
    }

    fn pop(&mut self) -> Option<usize> {
        while self.stacks.get(self.current)?.is_empty() {
            self.current = self.groups.pop()?.0;
        }
        self.stacks[self.current].pop()
    }
}
