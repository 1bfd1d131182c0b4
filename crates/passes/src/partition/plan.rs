//! Gives each op of a model a device, and says why.
//!
//! Ops that the same devices can run, in the same numbers, are gathered into runs. The solver then
//! picks a device for each run. A function's arguments and results are on the host, and each device
//! has its own copy of the weights.

use super::hardware::{Cost, Device, Hardware, Target, bytes, does_work};
use super::runs::gather_runs;
use super::solver::Problem;
use crate::prelude::*;
use atoll_dialect_lite::ops::{ControlNode, is_constant, kind_name, tensor_loc};
use atoll_dialect_lite::quant::Stats;
use atoll_dialect_lite::{InferenceType, Tfl, keys};

/// Where the ops of a model go. Each function counts once, however often it is run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// The runs of each function, in the order in which they run.
    pub runs: Vec<Run>,
    /// The tensors that go from one device to another.
    pub crossings: Vec<Crossing>,
    /// The estimate for the whole model.
    pub cost: Cost,
    /// For each device and the host: the estimate if it ran everything, or how many ops it cannot run.
    pub alone: Vec<(String, std::result::Result<Cost, usize>)>,
}

/// Ops that run together on one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The function that they are in.
    pub function: Bytes,
    /// The kind of each op, without `tfl.`, and the name of its result if it has one.
    pub ops: Vec<(String, Option<Bytes>)>,
    /// The device that was picked.
    pub device: String,
    /// The numbers that the device computes them in.
    pub inference_type: InferenceType,
    /// The cost of computing them there.
    pub cost: f64,
    /// What speaks against each other device.
    pub alternatives: Vec<(String, Alternative)>,
}

/// Why a run is not on some device.
#[derive(Clone, Debug, PartialEq)]
pub enum Alternative {
    /// It has no kernel for these kinds of op.
    LacksOps(Vec<String>),
    /// It cannot compute in these numbers.
    LacksType(InferenceType),
    /// With this run there, the model would cost so much more, transfers included.
    CostsMore(f64),
}

/// A tensor that goes from one device to another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Crossing {
    /// The function that it is in.
    pub function: Bytes,
    /// Its name, if it has one.
    pub name: Option<Bytes>,
    /// Its type.
    pub ty: Type,
    /// Its size, with 1 for each dimension that is not known.
    pub bytes: u64,
    /// The devices that it goes from and to.
    pub devices: [String; 2],
    /// The indices in [`Plan::runs`] that it goes from and to. `None` is the function's caller.
    pub runs: [Option<usize>; 2],
    /// The estimate for moving it, and for quantizing or dequantizing it on the way.
    pub cost: Cost,
}

/// Spreads the ops of `module` over `devices`, and over the host where none of those will do. Each
/// op gets attributes that say where it runs, and the ops of a run come to follow each other.
pub fn place(module: &mut Module, hardware: &Hardware, devices: &[&Device]) -> Result<Plan> {
    let mut all = IndexMap::default();
    all.extend(devices.iter().chain([&hardware.host()]).map(|device| (device.name(), *device)));
    let mut plan = Plan::default();
    plan.alone.extend(all.keys().map(|&name| (name.to_owned(), Ok(Cost::default()))));
    let is_host_listed = devices.iter().any(|device| device.name() == hardware.host().name());
    let all = Vec::from_iter(all.into_values());
    let listed = &all[..all.len() - usize::from(!is_host_listed)];
    for ir in module.bodies_mut().into_iter().filter(|ir| !ir.is_declaration()) {
        let block = ir
            .single_block()
            .ok_or_else(|| ir.error(ir.root(), "has several blocks, so it is no subgraph"))?;
        let graph = Graph::new(ir, block, listed, hardware.host());
        let mut choices = graph.problem.solve();
        for (device, (_, alone)) in all.iter().zip(&mut plan.alone) {
            graph.add_cost_alone(ir, device, alone);
            // On a tangled graph the solver may guess, but never worse than one device for all.
            let uniform = graph
                .nodes
                .iter()
                .map(|node| node.options.iter().position(|it| it.0.device.name() == device.name()));
            if let Some(uniform) = uniform.collect::<Option<Vec<_>>>()
                && graph.cost(ir, &uniform).total() < graph.cost(ir, &choices).total()
            {
                choices = uniform;
            }
        }
        graph.report(ir, &choices, listed, &mut plan);
        for (node, &choice) in graph.nodes.iter().zip(&choices) {
            for &op in &node.ops {
                ir.set_attr(op, keys::DEVICE, node.options[choice].0.device.name());
                ir.set_attr(op, keys::INFERENCE_TYPE, node.options[choice].0.inference_type.name());
            }
        }
    }
    Ok(plan)
}

/// The runs of one function, and the tensors between them.
struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    /// A value, and the nodes that it goes from and to. `None` is the caller.
    edges: IndexSet<(Value, [Option<usize>; 2])>,
    /// The caller, which has each tensor as it is stored.
    caller: Target<'a>,
    problem: Problem,
}

struct Node<'a> {
    /// Without the control nodes around them.
    ops: Vec<Op>,
    inference_type: InferenceType,
    /// Where it can run, and what computing it costs there.
    options: Vec<(Target<'a>, f64)>,
}

impl<'a> Graph<'a> {
    fn new(ir: &mut Body, block: Block, devices: &[&'a Device], host: &'a Device) -> Graph<'a> {
        let mut runs = gather_runs(ir, block, |ir, op| {
            let op = Some(unwrapped(ir, op))
                .filter(|&op| does_work(ir, op) && !makes_weights(ir, op))?;
            let numbers = InferenceType::of(ir, op);
            Some((
                numbers,
                Vec::from_iter(devices.iter().map(|device| can_run(device, ir, op, numbers))),
            ))
        });
        runs.sort_by_key(|(_, ops)| ir.order_key(ops[0]));
        let caller = Target { device: host, inference_type: InferenceType::Int8 };
        let mut graph = Graph {
            nodes: Vec::new(),
            edges: IndexSet::default(),
            caller,
            problem: Problem::default(),
        };
        let mut sources: HashMap<Value, Option<usize>> =
            ir.args(block).iter().map(|&arg| (arg, None)).collect();
        for (index, ((inference_type, able), ops)) in runs.into_iter().enumerate() {
            for &op in &ops {
                graph.add_edges(ir, op, &sources, Some(index));
                sources.extend(ir.results(op).iter().map(|&result| (result, Some(index))));
            }
            let ops = Vec::from_iter(ops.into_iter().map(|op| unwrapped(ir, op)));
            let able = devices.iter().zip(able).filter(|&(_, is_able)| is_able);
            let mut targets =
                Vec::from_iter(able.filter_map(|(device, _)| device.target(inference_type)));
            if targets.is_empty() {
                targets.push(Target { device: host, inference_type });
            }
            let options = Vec::from_iter(
                targets.into_iter().map(|target| (target, compute(target.device, ir, &ops))),
            );
            graph.problem.add_node(options.iter().map(|&(_, cost)| cost).collect());
            graph.nodes.push(Node { ops, inference_type, options });
        }
        graph.add_edges(ir, ir.block_terminator(block), &sources, None);
        for &(value, ends) in &graph.edges {
            let target = |end: Option<usize>, option: usize| {
                end.map_or(caller, |node| graph.nodes[node].options[option].0)
            };
            let cost = |a, b| target(ends[0], a).crossing(target(ends[1], b), ir.ty(value)).total();
            match ends {
                [Some(from), Some(to)] => graph.problem.add_edge(from, to, cost),
                [Some(node), None] | [None, Some(node)] => {
                    graph.problem.add_cost(node, |option| cost(option, option))
                }
                [None, None] => {}
            }
        }
        graph
    }

    /// Notes the tensors that `op`, which is in the node `user`, takes from elsewhere.
    fn add_edges(
        &mut self,
        ir: &Body,
        op: Op,
        sources: &HashMap<Value, Option<usize>>,
        user: Option<usize>,
    ) {
        for &value in ir.walk(op).flat_map(|inner| ir.operands(inner)) {
            if let Some(&source) = sources.get(&value)
                && source != user
                && ir.ty(value).is_tensor()
            {
                self.edges.insert((value, [source, user]));
            }
        }
    }

    /// The estimate, with each node at the target and the cost that `at` gives.
    fn cost_with(&self, ir: &Body, at: impl Fn(usize) -> (Target<'a>, f64)) -> Cost {
        let mut cost = Cost {
            compute: (0..self.nodes.len()).fold(0.0, |sum, node| sum + at(node).1),
            ..Cost::default()
        };
        for &(value, ends) in &self.edges {
            let [from, to] = ends.map(|end| end.map_or(self.caller, |node| at(node).0));
            cost += from.crossing(to, ir.ty(value));
        }
        cost
    }

    fn cost(&self, ir: &Body, choices: &[usize]) -> Cost {
        self.cost_with(ir, |node| self.nodes[node].options[choices[node]])
    }

    fn add_cost_alone(
        &self,
        ir: &Body,
        device: &'a Device,
        alone: &mut std::result::Result<Cost, usize>,
    ) {
        let lacks = |node: &Node<'_>| {
            node.ops.iter().filter(|&&op| !can_run(device, ir, op, node.inference_type)).count()
        };
        match (self.nodes.iter().map(lacks).sum(), &mut *alone) {
            (0, Ok(cost)) => {
                let there = |node: &Node<'_>| {
                    (
                        device.target(node.inference_type).unwrap_or(self.caller),
                        compute(device, ir, &node.ops),
                    )
                };
                let nodes = Vec::from_iter(self.nodes.iter().map(there));
                *cost += self.cost_with(ir, |node| nodes[node]);
            }
            (missing, Ok(_)) => *alone = Err(missing),
            (missing, Err(count)) => *count += missing,
        }
    }

    fn report(&self, ir: &Body, choices: &[usize], devices: &[&Device], plan: &mut Plan) {
        let (function, first) = (ir.func_name(), plan.runs.len());
        plan.cost += self.cost(ir, choices);
        for (index, node) in self.nodes.iter().enumerate() {
            let (target, cost) = node.options[choices[index]];
            let others = devices.iter().filter(|device| device.name() != target.device.name());
            plan.runs.push(Run {
                function: function.clone(),
                ops: node
                    .ops
                    .iter()
                    .filter(|&&op| !ir.isa::<Stats>(op))
                    .map(|&op| (kind_name(ir, op).into(), ir.loc(op).node_name().cloned()))
                    .collect(),
                device: target.device.name().to_owned(),
                inference_type: target.inference_type,
                cost,
                alternatives: others
                    .map(|it| (it.name().to_owned(), self.alternative(ir, index, it, choices)))
                    .collect(),
            });
        }
        for &(value, ends) in &self.edges {
            let [from, to] = ends.map(|end| {
                end.map_or(self.caller, |node| self.nodes[node].options[choices[node]].0)
            });
            if from.device.name() != to.device.name() {
                let (ty, loc) = (ir.ty(value), tensor_loc(ir, value));
                plan.crossings.push(Crossing {
                    function: function.clone(),
                    name: loc.node_name().cloned(),
                    ty,
                    bytes: bytes(ty) as u64,
                    devices: [from, to].map(|end| end.device.name().to_owned()),
                    runs: ends.map(|end| Some(first + end?)),
                    cost: from.crossing(to, ty),
                });
            }
        }
    }

    fn alternative(
        &self,
        ir: &Body,
        index: usize,
        device: &Device,
        choices: &[usize],
    ) -> Alternative {
        let node = &self.nodes[index];
        if let Some(option) =
            node.options.iter().position(|(target, _)| target.device.name() == device.name())
        {
            let cost = |option| self.problem.cost_at(index, option, choices);
            return Alternative::CostsMore(cost(option) - cost(choices[index]));
        }
        let lacking = node.ops.iter().filter(|&&op| !device.has_kernel(ir, op));
        match Vec::from_iter(IndexSet::<String>::from_iter(
            lacking.map(|&op| kind_name(ir, op).into()),
        )) {
            kinds if kinds.is_empty() => Alternative::LacksType(node.inference_type),
            kinds => Alternative::LacksOps(kinds),
        }
    }
}

fn can_run(device: &Device, ir: &Body, op: Op, numbers: InferenceType) -> bool {
    device.has_kernel(ir, op) && device.target(numbers).is_some()
}

fn compute(device: &Device, ir: &Body, ops: &[Op]) -> f64 {
    ops.iter().map(|&op| f64::from(device.cost(ir, op))).sum()
}

/// `op`, or the op that it is the control node of.
fn unwrapped(ir: &Body, op: Op) -> Op {
    ir.cast::<ControlNode>(op).and_then(|node| node.wrapped_op(ir)).unwrap_or(op)
}

/// Whether `op` only unpacks a constant, which a device does once, when it loads the model.
fn makes_weights(ir: &Body, op: Op) -> bool {
    let unpacked = |op| {
        matches!(Tfl::of(ir.def(op)), Some(Tfl::Dequantize | Tfl::Densify))
            .then(|| ir.defining_op(ir.operand(op, 0)))?
    };
    unpacked(op).is_some_and(|source| is_constant(ir, unpacked(source).unwrap_or(source)))
}
