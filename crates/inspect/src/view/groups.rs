//! Adds the boxes that the IR has no op for: marked clusters, name scopes, stacks of lookalikes and
//! parts of long blocks.
//!
//! No box is left with more than [`MAX_CHILDREN`] things directly in it, whatever the module's size.
//! That keeps each step of unfolding quick to lay out, and possible to read.

use super::labels::cluster_name;
use super::scene::{EdgeKind, Node, ROOT, Role, Scene};
use super::stacks;
use crate::text::{short_device, without_function};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use std::cmp::Reverse;
use std::hash::Hash;

/// A box with more things directly in it is divided.
const MAX_CHILDREN: usize = 160;
/// How many nodes a part holds, unless that makes too many parts.
const PART: usize = 64;
const MAX_PARTS: usize = 16;
/// This many nodes of one kind in a row are stacked.
const MIN_STACK: usize = 5;
/// Name scopes below this depth get no box.
const MAX_SCOPES: usize = 12;
/// How many kinds of op a box lists.
const MAX_KINDS: usize = 12;

pub(super) fn add_groups(scene: &mut Scene) {
    let mut children = scene.children();
    put_sources_by_users(scene, &mut children);
    let mut tree = Tree { nodes: &mut scene.nodes, children };
    for node in 0..tree.nodes.len() {
        tree.gather_clusters(node);
    }
    for node in 0..tree.nodes.len() {
        tree.gather_scopes(node);
    }
    let rows = stacks::rows(tree.nodes, &scene.edges, &tree.children);
    for node in 0..tree.nodes.len() {
        tree.gather_stacks(node, &rows);
    }
    for node in 0..tree.nodes.len() {
        tree.gather_devices(node);
    }
    for node in 0..tree.nodes.len() {
        tree.cut_into_parts(node, 1);
    }
    let children = tree.children;
    renumber(scene, &children);
    count_contents(scene);
}

/// Notes in each box the kinds of op that it holds the most of. Constants and arguments come last,
/// as they say little of what a box does.
fn count_contents(scene: &mut Scene) {
    let mut counts: Vec<HashMap<(bool, &str), usize>> = vec![HashMap::new(); scene.nodes.len()];
    let mut contents = Vec::new();
    for (index, node) in scene.nodes.iter().enumerate().skip(1).rev() {
        let inside = std::mem::take(&mut counts[index]);
        if inside.is_empty() {
            let kind = match node.role {
                Role::Constant => (true, "constant"),
                Role::Argument => (true, "argument"),
                _ => (false, node.title.as_str()),
            };
            *counts[node.parent].entry(kind).or_default() += 1;
            continue;
        }
        let mut kinds = Vec::from_iter(inside);
        kinds.sort_unstable_by_key(|&((is_dull, name), count)| (is_dull, Reverse(count), name));
        for &(kind, count) in &kinds {
            *counts[node.parent].entry(kind).or_default() += count;
        }
        let top = kinds.iter().take(MAX_KINDS).map(|&((_, name), count)| (name.to_owned(), count));
        contents.push((index, top.collect()));
    }
    drop(counts);
    for (index, top) in contents {
        scene.nodes[index].contents = top;
    }
}

/// Moves each constant, argument or other node without inputs to just before its first user, so
/// that the two end up in one part.
fn put_sources_by_users(scene: &Scene, children: &mut [Vec<usize>]) {
    let count = scene.nodes.len();
    let (mut has_input, mut first_user) = (vec![false; count], vec![None; count]);
    for edge in scene.edges.iter().filter(|edge| edge.kind == EdgeKind::Data) {
        if scene.nodes[edge.from].parent == scene.nodes[edge.to].parent {
            has_input[edge.to] = true;
            first_user[edge.from].get_or_insert(edge.to);
        }
    }
    let place = |&node: &usize| match first_user[node] {
        Some(user) if !has_input[node] => (user, node),
        _ => (node, node),
    };
    for members in children.iter_mut() {
        members.sort_by_key(place);
    }
}

struct Tree<'a> {
    nodes: &'a mut Vec<Node>,
    children: Vec<Vec<usize>>,
}

impl Tree<'_> {
    fn gather_clusters(&mut self, node: usize) {
        if self.nodes[node].role != Role::Cluster {
            for (name, group) in self
                .gather(node, Role::Cluster, 2, |_, member| cluster_name(&member.attrs).cloned())
            {
                (self.nodes[group].title, self.nodes[group].note) =
                    ("marked for cluster".into(), name.to_string());
                let mut members = self.children[group].iter().map(|&member| &self.nodes[member]);
                let compiled =
                    members.find(|member| !member.attrs.contains(keys::OUTSIDE_COMPILATION));
                self.nodes[group].device = compiled.and_then(|member| member.device.clone());
            }
        }
    }

    fn gather_scopes(&mut self, node: usize) {
        let mut pending = vec![(node, 0)];
        while let Some((node, depth)) = pending.pop() {
            let scope = |_, member: &Node| scope_at(member, depth);
            let mut scopes =
                self.children[node].iter().map(|&member| scope(member, &self.nodes[member]));
            let shared = scopes
                .next()
                .flatten()
                .filter(|first| scopes.all(|other| other.as_ref() == Some(first)));
            if let Some(name) = shared
                && self.nodes[node].role == Role::Scope
            {
                self.nodes[node].title += &format!("/{name}");
                pending.push((node, depth + 1));
                continue;
            }
            for (name, group) in self.gather(node, Role::Scope, 2, scope) {
                self.nodes[group].title = name;
                pending.push((group, depth + 1));
            }
        }
    }

    fn gather_stacks(&mut self, node: usize, rows: &[usize]) {
        let kind = |index: usize, member: &Node| match member.role {
            Role::Op => Some((rows[index], member.title.clone())),
            Role::Argument => Some((rows[index], "arguments".into())),
            Role::Constant => Some((rows[index], "constants".into())),
            _ => None,
        };
        for ((_, title), group) in self.gather(node, Role::Stack, MIN_STACK, kind) {
            self.nodes[group].title = title;
        }
    }

    fn gather_devices(&mut self, node: usize) {
        if self.children[node].len() <= MAX_CHILDREN {
            return;
        }
        let own = self.nodes[node].device.clone();
        let device = |_, member: &Node| {
            let is_plain =
                matches!(member.role, Role::Op | Role::Constant | Role::Argument | Role::Launch);
            if is_plain && member.device != own { member.device.clone() } else { None }
        };
        for (device, group) in self.gather(node, Role::Part, 2, device) {
            self.nodes[group].title = format!("on {}", short_device(&device.to_str_lossy()));
        }
    }

    /// Makes a box for each key that at least `least` members of `node` share.
    fn gather<K: Hash + Eq + Clone>(
        &mut self,
        node: usize,
        role: Role,
        least: usize,
        key: impl Fn(usize, &Node) -> Option<K>,
    ) -> IndexMap<K, usize> {
        let mut groups = IndexMap::default();
        if self.children[node].len() < least {
            return groups;
        }
        let keys = Vec::from_iter(
            self.children[node].iter().map(|&member| key(member, &self.nodes[member])),
        );
        let mut counts: HashMap<&K, usize> = HashMap::new();
        for key in keys.iter().flatten() {
            *counts.entry(key).or_default() += 1;
        }
        for (member, key) in std::mem::take(&mut self.children[node]).into_iter().zip(&keys) {
            let holder = match key.as_ref().filter(|key| counts[key] >= least) {
                Some(key) => *groups.entry(key.clone()).or_insert_with(|| self.add_box(node, role)),
                None => node,
            };
            self.children[holder].push(member);
        }
        groups
    }

    /// Divides a box that holds too much into runs. Its first member has the number `first`.
    fn cut_into_parts(&mut self, node: usize, mut first: usize) {
        if self.children[node].len() <= MAX_CHILDREN {
            return;
        }
        let members = std::mem::take(&mut self.children[node]);
        // If there are few boxes, they stay in sight.
        let is_box = |&&member: &&usize| {
            self.children[member].len() > 1 && self.nodes[member].role != Role::Stack
        };
        let (mut boxes, mut rest): (Vec<_>, Vec<_>) = members.iter().partition(is_box);
        if boxes.len() > MAX_CHILDREN / 2 {
            (boxes, rest) = (Vec::new(), members);
        }
        self.children[node] = boxes;
        let parts = rest.len().div_ceil(PART).min(MAX_PARTS);
        for run in rest.chunks(rest.len().div_ceil(parts)) {
            let part = self.add_box(node, Role::Part);
            self.nodes[part].title = format!("part {first}–{}", first + run.len() - 1);
            self.children[part] = run.to_vec();
            self.cut_into_parts(part, first);
            first += run.len();
        }
    }

    fn add_box(&mut self, parent: usize, role: Role) -> usize {
        self.nodes.push(Node {
            role,
            device: self.nodes[parent].device.clone(),
            ..Node::default()
        });
        self.children.push(Vec::new());
        self.children[parent].push(self.nodes.len() - 1);
        self.nodes.len() - 1
    }
}

/// The scope at `depth` in the name of `node`: for `a/b/c`, that is `a` at 0 and `b` at 1.
fn scope_at(node: &Node, depth: usize) -> Option<String> {
    if depth >= MAX_SCOPES || matches!(node.role, Role::Function | Role::Cluster | Role::Replicate)
    {
        return None;
    }
    let name = node.loc.node_name()?.to_str_lossy();
    // TFLite's converter names a fused op after all its parts, with semicolons between.
    let (scopes, _) = without_function(name.split(';').next()?).rsplit_once('/')?;
    scopes.split('/').nth(depth).map(str::to_owned)
}

/// Puts the nodes in the order of a walk down the tree, and gives boxes of one device that device.
fn renumber(scene: &mut Scene, children: &[Vec<usize>]) {
    let mut old = std::mem::take(&mut scene.nodes);
    let mut numbers = vec![ROOT; old.len()];
    let mut pending = vec![(ROOT, ROOT)];
    while let Some((node, parent)) = pending.pop() {
        numbers[node] = scene.nodes.len();
        scene.nodes.push(Node { parent, ..std::mem::take(&mut old[node]) });
        pending.extend(children[node].iter().rev().map(|&child| (child, numbers[node])));
    }
    for edge in &mut scene.edges {
        (edge.from, edge.to) = (numbers[edge.from], numbers[edge.to]);
    }
    for (node, members) in scene.children().iter().enumerate().rev() {
        let mut devices = members.iter().map(|&member| &scene.nodes[member].device);
        let is_added = scene.nodes[node].op_name.is_empty();
        if let Some(first) =
            devices.next().filter(|&first| is_added && devices.all(|device| device == first))
        {
            scene.nodes[node].device = first.clone();
        }
    }
}
