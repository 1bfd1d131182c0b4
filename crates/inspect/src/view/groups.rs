//! Adds the boxes that the IR has no op for: marked clusters, name scopes, and parts of long blocks.
//!
//! No box is left with more than a few hundred things directly in it, whatever the module's size.
//! That keeps each step of unfolding quick to lay out, and possible to read.

use super::scene::{EdgeKind, Node, ROOT, Role, Scene};
use crate::text::{short_device, without_function};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;

/// A box with more things directly in it is divided.
const MAX_CHILDREN: usize = 160;
/// How many nodes a part holds, unless that makes too many parts.
const PART: usize = 64;
const MAX_PARTS: usize = 24;
/// Name scopes below this depth get no box.
const MAX_SCOPES: usize = 12;

/// The cluster that an op with `attrs` is marked for.
pub fn cluster_name(attrs: &Dict) -> Option<&Bytes> {
    attrs.get(keys::TPU_REPLICATE).or(attrs.get(keys::REPLICATION_INFO))?.as_bytes()
}

/// The next way to divide the members of a box.
#[derive(Clone, Copy)]
enum Step {
    Clusters,
    /// By the part of the name that follows this many scopes.
    Scopes(usize),
    Devices,
    /// Into parts, the first of whose members has this number.
    Parts(usize),
}

pub fn add_groups(scene: &mut Scene) {
    let mut children = scene.children();
    put_sources_by_users(scene, &mut children);
    let mut pending = Vec::from_iter((0..children.len()).map(|node| (node, Step::Clusters)));
    let mut tree = Tree { nodes: &mut scene.nodes, children };
    while let Some((node, step)) = pending.pop() {
        if tree.children[node].len() > 1 {
            tree.divide(node, step, &mut pending);
        }
    }
    let children = tree.children;
    renumber(scene, &children);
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
    let place =
        |&node: &usize| (first_user[node].filter(|_| !has_input[node]).unwrap_or(node), node);
    children.iter_mut().for_each(|members| members.sort_by_key(place));
}

struct Tree<'a> {
    nodes: &'a mut Vec<Node>,
    children: Vec<Vec<usize>>,
}

impl Tree<'_> {
    fn divide(&mut self, node: usize, step: Step, pending: &mut Vec<(usize, Step)>) {
        let count = self.children[node].len();
        match step {
            Step::Clusters => {
                let is_formed = self.nodes[node].role == Role::Cluster;
                let name = |member: &Node| {
                    cluster_name(&member.attrs).filter(|_| !is_formed).map(Bytes::to_string)
                };
                for group in self.gather(node, Role::Cluster, name) {
                    let group_node = &mut self.nodes[group];
                    group_node.note =
                        std::mem::replace(&mut group_node.title, "marked for cluster".into());
                    pending.push((group, Step::Scopes(0)));
                }
                pending.push((node, Step::Scopes(0)));
            }
            Step::Scopes(depth) => {
                let scope = |member: &Node| scope_at(member, depth).filter(|_| depth < MAX_SCOPES);
                let first = scope(&self.nodes[self.children[node][0]]);
                let is_shared =
                    self.children[node].iter().all(|&member| scope(&self.nodes[member]) == first);
                if let Some(name) =
                    first.filter(|_| is_shared && self.nodes[node].role == Role::Scope)
                {
                    self.nodes[node].title += &format!("/{name}");
                    return pending.push((node, Step::Scopes(depth + 1)));
                }
                let groups = self.gather(node, Role::Scope, scope);
                pending.extend(groups.into_iter().map(|group| (group, Step::Scopes(depth + 1))));
                pending.push((node, Step::Devices));
            }
            Step::Devices if count > MAX_CHILDREN => {
                let own = self.nodes[node].device.clone();
                let device = |member: &Node| {
                    let is_plain = matches!(
                        member.role,
                        Role::Op | Role::Constant | Role::Argument | Role::Launch
                    );
                    let device =
                        member.device.as_ref().filter(|_| is_plain && member.device != own)?;
                    Some(format!("on {}", short_device(&device.to_str_lossy())))
                };
                let groups = self.gather(node, Role::Part, device);
                pending
                    .extend(groups.into_iter().chain([node]).map(|group| (group, Step::Parts(1))));
            }
            Step::Parts(first) if count > MAX_CHILDREN => self.cut_into_parts(node, first, pending),
            Step::Devices | Step::Parts(_) => {}
        }
    }

    /// Puts the members of `node` that share a title into a new box of that title. Returns the boxes.
    fn gather(
        &mut self,
        node: usize,
        role: Role,
        title: impl Fn(&Node) -> Option<String>,
    ) -> Vec<usize> {
        let titles =
            Vec::from_iter(self.children[node].iter().map(|&member| title(&self.nodes[member])));
        let mut counts: HashMap<&str, usize> = HashMap::new();
        titles.iter().flatten().for_each(|title| *counts.entry(title).or_default() += 1);
        let mut groups: IndexMap<&str, usize> = IndexMap::default();
        for (member, title) in std::mem::take(&mut self.children[node]).into_iter().zip(&titles) {
            let holder = match title.as_deref().filter(|title| counts[title] > 1) {
                Some(title) => {
                    *groups.entry(title).or_insert_with(|| self.add_box(node, role, title.into()))
                }
                None => node,
            };
            self.children[holder].push(member);
        }
        Vec::from_iter(groups.into_values())
    }

    fn cut_into_parts(&mut self, node: usize, mut first: usize, pending: &mut Vec<(usize, Step)>) {
        let members = std::mem::take(&mut self.children[node]);
        // A few boxes are landmarks, and stay in sight.
        let (mut boxes, mut rest): (Vec<_>, Vec<_>) =
            members.iter().partition(|&&member| self.children[member].len() > 1);
        if boxes.len() > MAX_CHILDREN / 2 {
            (boxes, rest) = (Vec::new(), members);
        }
        self.children[node] = boxes;
        let parts = rest.len().div_ceil(PART).min(MAX_PARTS);
        for run in rest.chunks(rest.len().div_ceil(parts)) {
            let part =
                self.add_box(node, Role::Part, format!("nodes {first}–{}", first + run.len() - 1));
            self.nodes[part].note = self.commonest(run);
            self.children[part] = run.to_vec();
            pending.push((part, Step::Parts(first)));
            first += run.len();
        }
    }

    /// The kinds of op that `members` hold the most of.
    fn commonest(&self, members: &[usize]) -> String {
        let mut counts: IndexMap<&str, usize> = IndexMap::default();
        for member in members
            .iter()
            .map(|&member| &self.nodes[member])
            .filter(|member| member.role == Role::Op)
        {
            *counts.entry(&member.title).or_default() += 1;
        }
        counts.sort_by(|_, a, _, b| b.cmp(a));
        Vec::from_iter(counts.keys().take(2).copied()).join(", ")
    }

    fn add_box(&mut self, parent: usize, role: Role, title: String) -> usize {
        self.nodes.push(Node {
            role,
            title,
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
    let is_landmark = matches!(node.role, Role::Function | Role::Cluster | Role::Replicate);
    let name = node.loc.node_name().filter(|_| !is_landmark)?.to_str_lossy();
    let (scopes, _) = without_function(&name).rsplit_once('/')?;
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
