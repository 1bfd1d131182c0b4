//! Puts nodes in an order that follows their edges and depends only on their names and devices.

use super::error_at;
use super::wiring::Wiring;
use atoll_ir_core::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The vertices for which `is_kept` holds, each after those it reads, and those of one device
/// together where the edges allow.
pub(super) fn order(wiring: &Wiring<'_>, is_kept: &[bool]) -> Result<Vec<usize>> {
    let mut by_name = Vec::from_iter((0..is_kept.len()).filter(|&index| is_kept[index]));
    by_name.sort_by_key(|&index| &*wiring.vertices[index].node.name);
    let users = Users::new(wiring, &by_name);
    let order = reverse_post_order(wiring, &users, &by_name);
    check_acyclic(wiring, &order)?;
    Ok(grouped_by_device(wiring, &order))
}

/// The edges that order two vertices: all but those back to the start of a loop.
fn forward_sources<'w>(wiring: &'w Wiring<'_>, index: usize) -> impl Iterator<Item = usize> + 'w {
    let vertex = &wiring.vertices[index];
    let is_merge = matches!(&*vertex.node.op, "Merge" | "RefMerge");
    vertex
        .sources()
        .filter(move |&source| !(is_merge && wiring.vertices[source].is_next_iteration()))
}

/// For each vertex, those that wait for it, in one array.
struct Users {
    starts: Vec<usize>,
    users: Vec<usize>,
}

impl Users {
    /// Each list has the order of `vertices`.
    fn new(wiring: &Wiring<'_>, vertices: &[usize]) -> Users {
        let edges = || {
            vertices
                .iter()
                .rev()
                .flat_map(|&user| forward_sources(wiring, user).map(move |source| (source, user)))
        };
        let mut starts = vec![0; wiring.vertices.len() + 1];
        edges().for_each(|(source, _)| starts[source] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut users = vec![0; starts[wiring.vertices.len()]];
        for (source, user) in edges() {
            starts[source] -= 1;
            users[starts[source]] = user;
        }
        Users { starts, users }
    }

    fn of(&self, index: usize) -> &[usize] {
        &self.users[self.starts[index]..self.starts[index + 1]]
    }
}

fn reverse_post_order(wiring: &Wiring<'_>, users: &Users, by_name: &[usize]) -> Vec<usize> {
    let is_root = |&index: &usize| forward_sources(wiring, index).next().is_none();
    // What no root reaches is on or behind a cycle, and is visited last so that it can be reported.
    let starts = by_name.iter().copied().chain(by_name.iter().copied().filter(is_root));
    let mut pending = Vec::from_iter(starts.map(|index| (index, false)));
    let (mut order, mut is_seen) =
        (Vec::with_capacity(by_name.len()), vec![false; wiring.vertices.len()]);
    while let Some((index, is_done)) = pending.pop() {
        if is_done {
            order.push(index);
        } else if !std::mem::replace(&mut is_seen[index], true) {
            pending.push((index, true));
            pending.extend(
                users.of(index).iter().filter(|&&user| !is_seen[user]).map(|&user| (user, false)),
            );
        }
    }
    order.reverse();
    order
}

fn check_acyclic(wiring: &Wiring<'_>, order: &[usize]) -> Result {
    let mut is_placed = vec![false; wiring.vertices.len()];
    for &index in order {
        if let Some(later) = forward_sources(wiring, index).find(|&source| !is_placed[source]) {
            let [name, other] = [index, later].map(|index| &*wiring.vertices[index].node.name);
            return Err(error_at(
                name,
                format_args!("is on a cycle: it waits for `{other}`, which waits for it"),
            )
            .help("only an edge from a `NextIteration` to a `Merge` may close a loop"));
        }
        is_placed[index] = true;
    }
    Ok(())
}

fn grouped_by_device(wiring: &Wiring<'_>, order: &[usize]) -> Vec<usize> {
    let mut devices: IndexSet<&str> = IndexSet::from_iter([""]);
    let mut group_of = vec![0; wiring.vertices.len()];
    for &index in order.iter().rev() {
        group_of[index] = devices.insert_full(&*wiring.vertices[index].node.device).0;
    }
    let users = Users::new(wiring, order);
    let mut waiting = vec![0; wiring.vertices.len()];
    let mut ready =
        Ready { stacks: vec![Vec::new(); devices.len()], groups: BinaryHeap::new(), current: 0 };
    for &index in order.iter().rev() {
        waiting[index] = forward_sources(wiring, index).count();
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
