//! Numbers the nodes and the slots of a plan, and connects them.

use super::action::Action;
use super::clusters::{Clusters, formed_placements, unwrapped};
use super::node::{Device, Loop, Node, Plan, Scope, Work};
use crate::ops::Leaf;
use atoll_dialect_device::{Cluster, Launch};
use atoll_dialect_executor::{NextIterationSink, control_inputs, control_output, data_inputs};
use atoll_dialect_tf::{Tf, keys, types};
use atoll_dialect_tpu::Devices;
use atoll_dialect_tpu::ops::ReplicatedInput;
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{Body, Op, Result, Value};
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;

/// What a plan is to hold.
pub(super) struct Outline<'m> {
    pub(super) items: Vec<Item<'m>>,
    pub(super) args: Vec<Value>,
    pub(super) results: Vec<Value>,
    /// The control edges that its end waits for. With `None`, it waits for every node.
    pub(super) awaited: Option<Vec<Value>>,
}

pub(super) enum Item<'m> {
    Op(Op),
    /// `enter` stands for the loop in messages, and says which cluster it is in.
    Loop {
        enter: Op,
        inputs: Vec<Value>,
        outputs: Vec<Value>,
        body: Rc<Loop<'m>>,
    },
}

/// The slots that hold one value: one for each replica.
#[derive(Clone, Copy, Default)]
struct Wire {
    first: u32,
    stride: u32,
    width: u32,
    cluster: Option<usize>,
    /// Whether the ops that use it are replicated even if they are not marked.
    is_contagious: bool,
}

/// An item before it is replicated.
struct Draft<'m> {
    op: Op,
    work: Work<'m>,
    inputs: SmallVec<[Value; 4]>,
    controls: &'m [Value],
    outputs: SmallVec<[Value; 2]>,
    control: Option<Value>,
    /// Where its first result is.
    wire: Wire,
}

struct Builder<'m> {
    ir: &'m Body,
    wires: HashMap<Value, Wire>,
    /// The node that fills each slot. No node fills an argument's.
    producers: Vec<Option<u32>>,
    node_count: u32,
}

/// With `is_sequential`, the ops with effects run in the order of `outline`.
pub(super) fn plan<'m>(
    scope: Scope<'m>,
    outline: Outline<'m>,
    clusters: &Clusters,
    devices: Option<&Devices<'_>>,
    is_sequential: bool,
) -> Result<Plan<'m>> {
    let (ir, args) = (scope.ir, outline.args.len());
    let arg = |(&value, first)| (value, Wire { first, width: 1, ..Wire::default() });
    let wires = outline.args.iter().zip(0..).map(arg).collect();
    let mut builder = Builder { ir, wires, producers: vec![None; args], node_count: 0 };
    let mut drafts = Vec::from_iter(outline.items.into_iter().map(|item| Draft::of(ir, item)));
    // A cluster runs where the bridge puts it, at its last op, and one replica after another.
    let mut ends = vec![0; clusters.all().len()];
    for (draft, position) in drafts.iter_mut().zip(0..) {
        builder.allocate(draft, clusters);
        if let Some(cluster) = draft.wire.cluster {
            ends[cluster] = position;
        }
    }

    let (mut nodes, mut placements, mut last_effect) = (Vec::new(), Vec::new(), None);
    for (draft, position) in drafts.iter().zip(0..) {
        let is_ordered = is_sequential && draft.is_ordered(ir);
        let previous = if is_ordered { last_effect.replace(draft.done()) } else { None };
        let formed = formed_placements(ir, draft.op, devices);
        placements.extend(formed.into_iter().map(|placement| (placement, draft.op)));
        for replica in 0..draft.wire.width {
            let mut node = builder.node(draft, replica, previous, position)?;
            if let Some(index) = draft.wire.cluster {
                node.replica = Some((replica, clusters[index].replicas));
                node.device = Some(Device::Tpu(clusters[index].tpu(replica)));
                node.rank = (ends[index], replica);
            }
            nodes.push(node);
        }
    }
    for cluster in clusters.all() {
        let all = cluster.placements.iter();
        placements.extend(all.map(|&placement| (placement, cluster.metadata)));
    }

    let mut reads = builder.connect(&mut nodes);
    let results = outline.results.iter().map(|&value| builder.slot(value, 0, ir.root()));
    let results: Vec<u32> = results.collect::<Result<_>>()?;
    let awaited: Vec<u32> = match outline.awaited {
        Some(values) => {
            values.iter().filter_map(|it| builder.wires.get(it)).flat_map(|it| it.all()).collect()
        }
        None => {
            let last = nodes.iter().filter(|node| node.successors.is_empty());
            last.map(|node| node.first_output + node.outputs).collect()
        }
    };
    for &slot in results.iter().chain(&awaited) {
        reads[slot as usize] += 1;
    }
    Ok(Plan { scope, nodes, args, reads, results, awaited, placements })
}

impl Wire {
    /// What a replica reads. An op that is not replicated reads the first replica's value.
    fn of(self, replica: u32) -> u32 {
        self.first + self.stride * if replica < self.width { replica } else { 0 }
    }

    fn all(self) -> impl Iterator<Item = u32> {
        (0..self.width).map(move |replica| self.of(replica))
    }
}

impl<'m> Draft<'m> {
    fn of(ir: &'m Body, item: Item<'m>) -> Draft<'m> {
        let wire = Wire::default();
        let node = match item {
            Item::Op(node) => node,
            Item::Loop { enter, inputs, outputs, body } => {
                let (work, inputs, outputs) = (Work::Loop(body), inputs.into(), outputs.into());
                return Draft {
                    op: enter,
                    work,
                    inputs,
                    controls: &[],
                    outputs,
                    control: None,
                    wire,
                };
            }
        };
        let op = unwrapped(ir, node);
        let action = Action::of(ir, op);
        let is_node =
            ir.def(node).dialect() == "tf_executor" && ir.name(node) != "tf_executor.graph";
        let control = if is_node { control_output(ir, node) } else { None };
        let mut inputs = SmallVec::from(if is_node && op == node {
            data_inputs(ir, op)
        } else {
            ir.operands(op)
        });
        inputs.extend_from_slice(action.captured());
        let mut outputs = SmallVec::from(ir.results(node));
        outputs.truncate(outputs.len() - usize::from(control.is_some()));
        // A sink has no result, so its token names what it passes on.
        if ir.isa::<NextIterationSink>(node) {
            outputs.push(inputs.remove(0));
        }
        let controls = if is_node { control_inputs(ir, node) } else { &[] };
        Draft { op, work: Work::Op(action), inputs, controls, outputs, control, wire }
    }

    fn done(&self) -> Wire {
        Wire { first: self.wire.first + self.wire.stride - 1, is_contagious: false, ..self.wire }
    }

    /// Whether its place among the other ops of its block matters.
    fn is_ordered(&self, ir: &Body) -> bool {
        match self.work {
            Work::Op(Action::Leaf(Leaf::Forward | Leaf::Kernel(_))) => false,
            Work::Op(Action::Leaf(_)) => !ir.is_effect_free(self.op),
            _ => true,
        }
    }
}

impl<'m> Builder<'m> {
    /// Decides how many replicas `draft` has, and gives their results slots.
    fn allocate(&mut self, draft: &mut Draft<'m>, clusters: &Clusters) {
        let (ir, op) = (self.ir, draft.op);
        let inputs = || draft.inputs.iter().filter_map(|input| self.wires.get(input));
        let (kind, cluster) = (Tf::of(ir, op), clusters.index_of(ir, op));
        let (width, cluster) = match (kind, cluster) {
            (Some(Tf::TPUReplicatedInput), _) => (draft.inputs.len() as u32, None),
            (Some(Tf::TPUReplicatedOutput), _) => (draft.outputs.len() as u32, None),
            (_, Some(index)) => (clusters[index].replicas, cluster),
            (Some(Tf::TPUPartitionedOutput | Tf::TPUPartitionedOutputV2), _) => {
                (inputs().map(|wire| wire.width).max().unwrap_or(1), None)
            }
            _ => (
                inputs()
                    .filter(|wire| wire.is_contagious)
                    .map(|wire| wire.width)
                    .max()
                    .unwrap_or(1),
                None,
            ),
        };
        let is_fanned_out = kind == Some(Tf::TPUReplicatedOutput);
        let stride = 1 + if is_fanned_out { 1 } else { draft.outputs.len() as u32 };
        let (first, width) = (self.producers.len() as u32, width.max(1));
        draft.wire = Wire { first, stride, width, cluster, is_contagious: cluster.is_none() };
        for (&output, index) in draft.outputs.iter().zip(0..) {
            let wire = if is_fanned_out {
                Wire { first: draft.wire.of(index), width: 1, ..Wire::default() }
            } else {
                Wire { first: first + index, ..draft.wire }
            };
            self.wires.insert(output, wire);
        }
        if let Some(control) = draft.control {
            self.wires.insert(control, draft.done());
        }
        for _ in 0..width {
            self.producers.extend((0..stride).map(|_| Some(self.node_count)));
            self.node_count += 1;
        }
    }

    fn slot(&self, value: Value, replica: u32, user: Op) -> Result<u32> {
        let unseen = || self.ir.error(user, "uses a value of a loop that no `Exit` has passed out");
        Ok(self.wires.get(&value).ok_or_else(unseen)?.of(replica))
    }

    /// The node of one replica of `draft`, which also waits for `previous`.
    fn node(
        &self,
        draft: &Draft<'m>,
        replica: u32,
        previous: Option<Wire>,
        position: u32,
    ) -> Result<Node<'m>> {
        let (ir, op, own) = (self.ir, draft.op, draft.wire);
        let (mut work, mut values) = (draft.work.clone(), &draft.inputs[..]);
        let chosen: SmallVec<[Value; 2]>;
        if let (Some(input), Some(&value)) =
            (ir.cast::<ReplicatedInput>(op), values.get(replica as usize))
        {
            let is_mirrored = input.is_mirrored_variable(ir) && types::is_resource(ir.ty(value));
            chosen = if is_mirrored { smallvec![value, values[0]] } else { smallvec![value] };
            values = &chosen;
            if input.is_packed(ir) && types::is_resource(ir.ty(value)) {
                work = Work::Op(Action::Unpack);
            } else if is_mirrored {
                work = Work::Op(Action::Mirror);
            }
        }
        let (mut cluster, mut broadcast) = (None, SmallVec::new());
        if own.width > 1
            && let Some(index) = own.cluster
        {
            let is_shared = |value: &Value| {
                types::is_resource(ir.ty(*value))
                    && self.wires.get(value).is_some_and(|it| it.width == 1)
            };
            cluster = Some(index as u32);
            broadcast
                .extend(values.iter().zip(0..).filter(|(it, _)| is_shared(it)).map(|(_, at)| at));
        }
        let is_outside = ir.has_attr(op, keys::OUTSIDE_COMPILATION)
            || ir.isa::<Launch>(op) && ir.enclosing::<Cluster>(op).is_none();
        let inputs =
            values.iter().map(|&value| self.slot(value, replica, op)).collect::<Result<_>>()?;
        let mut controls = SmallVec::new();
        for wire in
            draft.controls.iter().filter_map(|it| self.wires.get(it).copied()).chain(previous)
        {
            let is_other_cluster = wire.cluster.zip(own.cluster).is_some_and(|(a, b)| a != b);
            if wire.width == own.width && !is_other_cluster {
                controls.push(wire.of(replica));
            } else {
                controls.extend(wire.all());
            }
        }
        let replica_of_input =
            (own.width > 1 && !ir.is(op, Tf::TPUReplicatedOutput)).then_some(replica);
        Ok(Node {
            op,
            work,
            inputs,
            controls,
            first_output: own.of(replica),
            outputs: own.stride - 1,
            successors: SmallVec::new(),
            predecessors: 0,
            position,
            rank: (position, 0),
            replica: replica_of_input
                .or_else(|| written_out_replica(ir, op))
                .map(|replica| (replica, 0)),
            cluster,
            broadcast,
            is_outside,
            device: ir.str_attr(op, keys::DEVICE).and_then(Device::parse),
        })
    }

    /// Tells each node who waits for it, and returns how often each slot is read.
    fn connect(&self, nodes: &mut [Node<'m>]) -> Vec<u32> {
        let mut reads = vec![0; self.producers.len()];
        for index in 0..nodes.len() {
            let slots = SmallVec::<[u32; 8]>::from_iter(
                nodes[index].inputs.iter().chain(&nodes[index].controls).copied(),
            );
            for slot in slots {
                reads[slot as usize] += 1;
                if let Some(producer) = self.producers[slot as usize] {
                    nodes[producer as usize].successors.push(index as u32);
                    nodes[index].predecessors += 1;
                }
            }
        }
        reads
    }
}

/// The replica that `op` was copied for when its `replicate` was written out, as `r0:3,p0:1` says.
fn written_out_replica(ir: &Body, op: Op) -> Option<u32> {
    let branches = ir.str_attr(op, keys::PARALLEL_EXECUTION_IDS)?;
    branches.rsplit(',').find(|branch| branch.starts_with('r'))?.split_once(':')?.1.parse().ok()
}
