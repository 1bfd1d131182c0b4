//! The nodes of a graph that must run, divided among the loops of TensorFlow 1.

use super::build::{self, Item, Outline};
use super::clusters::{Clusters, mark, unwrapped};
use super::node::{Loop, Scope};
use atoll_dialect_executor::{Enter, Exit, Graph, NextIterationSink, NextIterationSource};
use atoll_dialect_tf::Tf;
use atoll_dialect_tpu::Devices;
use atoll_ir_core::collections::{HashMap, HashSet, IndexSet};
use atoll_ir_core::{Body, Bytes, Op, Result, Value};
use std::rc::Rc;

/// How deep such loops may nest.
const MAX_DEPTH: usize = 256;

/// The nodes of `graph` that `fetched` depends on, in order.
pub(crate) fn needed_nodes(ir: &Body, graph: Graph, fetched: &[Value]) -> Vec<Op> {
    needed_with(ir, graph, fetched, HashMap::new())
}

/// The nodes that a session runs for `fetched`. It forms its clusters before it prunes, so one node
/// of a cluster brings all the others.
pub(super) fn needed_by_session(ir: &Body, graph: Graph, fetched: &[Value]) -> Vec<Op> {
    let mut clusters = HashMap::<&Bytes, Vec<Op>>::new();
    for node in graph.nodes(ir) {
        if let Some(name) = mark(ir, unwrapped(ir, node)) {
            clusters.entry(name).or_default().push(node);
        }
    }
    needed_with(ir, graph, fetched, clusters)
}

fn needed_with<'m>(
    ir: &'m Body,
    graph: Graph,
    fetched: &[Value],
    mut clusters: HashMap<&'m Bytes, Vec<Op>>,
) -> Vec<Op> {
    let block = ir.body(graph);
    let producer = |value| ir.defining_op(value).filter(|&op| ir.parent_block(op) == Some(block));
    let mut pending = Vec::from_iter(fetched.iter().copied().filter_map(producer));
    let mut needed = HashSet::new();
    while let Some(node) = pending.pop() {
        if needed.insert(node) {
            pending.extend(used_by(ir, node).filter_map(producer));
            pending.extend(
                ir.cast::<NextIterationSource>(node).and_then(|it| it.sink(ir)).map(Op::from),
            );
            // A compilation's result waits for the metadata, and runs nothing.
            let op = unwrapped(ir, node);
            if !clusters.is_empty() && !ir.is(op, Tf::TPUReplicateMetadata) {
                pending.extend(mark(ir, op).and_then(|it| clusters.remove(it)).unwrap_or_default());
            }
        }
    }
    let mut nodes = Vec::from_iter(needed);
    nodes.sort_unstable_by_key(|&node| ir.order_key(node));
    nodes
}

/// The nodes of `graph` whose results are in the frame of a loop.
pub(crate) fn nodes_in_loops(ir: &Body, graph: Graph) -> HashSet<Op> {
    let frames = Frames::of(ir, &graph.snapshot_nodes(ir));
    frames.map(|frames| frames.homes.into_keys().collect()).unwrap_or_default()
}

/// The operands of `node` and of the ops in it.
fn used_by(ir: &Body, node: Op) -> impl Iterator<Item = Value> {
    ir.walk(node).flat_map(|op| ir.operands(op).iter().copied())
}

/// The first frame is the graph itself, and each comes after the one that it is in.
pub(super) struct Frames {
    frames: Vec<Frame>,
    /// The frame that each node's results are in, where that is not the first.
    homes: HashMap<Op, usize>,
}

#[derive(Default)]
struct Frame {
    parent: usize,
    depth: usize,
    enters: Vec<Op>,
    /// An `Enter` runs in the frame that it comes from, and an `Exit` in the one that it leaves.
    members: Vec<Member>,
}

#[derive(Clone, Copy)]
enum Member {
    Node(Op),
    Frame(usize),
}

impl Frames {
    pub(super) fn of(ir: &Body, nodes: &[Op]) -> Result<Frames> {
        let (mut frames, mut homes) = (vec![Frame::default()], HashMap::<Op, usize>::new());
        let mut by_name = HashMap::new();
        for &node in nodes.iter().filter(|&&node| !ir.isa::<NextIterationSource>(node)) {
            let mut own = 0;
            if !homes.is_empty() {
                let inputs =
                    used_by(ir, node).filter_map(|value| homes.get(&ir.defining_op(value)?));
                own = inputs.copied().max_by_key(|&frame| frames[frame].depth).unwrap_or(0);
            }
            frames[own].members.push(Member::Node(node));
            let mut home = if ir.isa::<Exit>(node) { frames[own].parent } else { own };
            if ir.isa::<Enter>(node) {
                let key = (own, ir.bytes_attr(node, Enter::FRAME_NAME));
                home = *by_name.entry(key).or_insert(frames.len());
                if home == frames.len() {
                    let depth = frames[own].depth + 1;
                    if depth > MAX_DEPTH {
                        return Err(
                            ir.error(node, format_args!("is in more than {MAX_DEPTH} loops"))
                        );
                    }
                    frames[own].members.push(Member::Frame(home));
                    frames.push(Frame { parent: own, depth, ..Frame::default() });
                }
                frames[home].enters.push(node);
            }
            if home != 0 {
                homes.insert(node, home);
            }
        }
        Ok(Frames { frames, homes })
    }

    /// Plans every loop, innermost first, and returns the items of the graph itself.
    pub(super) fn plan_loops<'m>(
        self,
        scope: Scope<'m>,
        clusters: &Clusters,
        devices: Option<&Devices<'_>>,
    ) -> Result<Vec<Item<'m>>> {
        let mut loops = Vec::from_iter(self.frames.iter().map(|_| None));
        for index in (1..self.frames.len()).rev() {
            let items = self.items(index, &mut loops);
            // A loop in a cluster is replicated as a whole.
            let mut outer =
                std::iter::successors(Some(index), |&it| (it != 0).then(|| self.frames[it].parent));
            let is_marked = |&enter: &Op| clusters.index_of(scope.ir, enter).is_some();
            let in_cluster = outer.any(|frame| self.frames[frame].enters.iter().any(is_marked));
            let none = Clusters::default();
            let inner = if in_cluster { &none } else { clusters };
            let enters = &self.frames[index].enters;
            let enter = enters.iter().copied().find(is_marked).unwrap_or(enters[0]);
            loops[index] = Some(self.plan_loop(scope, index, enter, items, inner, devices)?);
        }
        Ok(self.items(0, &mut loops))
    }

    fn items<'m>(&self, frame: usize, loops: &mut [Option<Item<'m>>]) -> Vec<Item<'m>> {
        let item = |member: &Member| match *member {
            Member::Node(node) => Some(Item::Op(node)),
            Member::Frame(inner) => loops[inner].take(),
        };
        self.frames[frame].members.iter().filter_map(item).collect()
    }

    fn plan_loop<'m>(
        &self,
        scope: Scope<'m>,
        frame: usize,
        enter: Op,
        items: Vec<Item<'m>>,
        clusters: &Clusters,
        devices: Option<&Devices<'_>>,
    ) -> Result<Item<'m>> {
        let ir = scope.ir;
        let (mut used, mut defined) = (IndexSet::<Value>::default(), HashSet::<Value>::new());
        let (mut exits, mut sources) = (Vec::new(), Vec::new());
        for item in &items {
            match item {
                Item::Op(node) => {
                    used.extend(used_by(ir, *node));
                    defined.extend(ir.walk(*node).flat_map(|op| ir.results(op)));
                    exits.extend(ir.cast::<Exit>(*node));
                    sources.extend(
                        ir.cast::<NextIterationSink>(*node).and_then(|sink| sink.source(ir)),
                    );
                }
                Item::Loop { inputs, outputs, .. } => {
                    used.extend(inputs);
                    defined.extend(outputs);
                }
            }
        }
        defined.extend(sources.iter().flat_map(|&source| ir.results(source)));
        let graph = ir.parent_op(enter).unwrap_or(enter);
        let is_local = |value| {
            ir.value_block(value)
                .and_then(|it| ir.block_owner(it))
                .is_some_and(|it| it != graph && ir.is_inside(it, graph))
        };
        let inputs =
            Vec::from_iter(used.into_iter().filter(|&it| !defined.contains(&it) && !is_local(it)));
        let is_first_only = |value: Value| {
            let enter = ir
                .defined_by::<Enter>(value)
                .filter(|&it| self.homes.get(&it.into() as &Op) == Some(&frame));
            enter.is_some_and(|enter| ir.bool_attr(enter, Enter::IS_CONSTANT) != Some(true))
        };
        let is_constant = inputs.iter().map(|&input| !is_first_only(input)).collect();

        let carried =
            sources.iter().flat_map(|&source| [ir.result(source, 0), ir.result(source, 2)]);
        let args = inputs.iter().copied().chain(carried).collect();
        let leaving = exits.iter().map(|&exit| ir.result(exit, 0));
        let results = leaving.chain(sources.iter().map(|source| source.token(ir))).collect();
        let outline = Outline { items, args, results, awaited: Some(Vec::new()) };
        let iteration = Rc::new(build::plan(scope, outline, clusters, devices, false)?);
        let outputs = exits.iter().flat_map(|&exit| ir.results(exit)).copied().collect();
        let body = Rc::new(Loop { iteration, is_constant, exits: exits.len() });
        Ok(Item::Loop { enter, inputs, outputs, body })
    }
}
