//! What each node and function must know about the replicas that it runs in.

use super::constants::Constants;
use super::tables::{Peers, Table};
use crate::graph::origins::Origins;
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Node, NodeId};
use crate::to_cpu::transfers::is_on_device;
use atoll_dialect_tf::keys;
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::prelude::*;
use atoll_proto::DataType;

/// In a node itself, or in a function that it runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Nothing,
    /// Which replica it is in.
    ReplicaId,
    /// The tensors of other replicas.
    Peers,
}

/// The constant inputs of an op that exchanges data.
pub(super) struct Exchange {
    pub table: Table,
    /// That of `XlaReduceScatter`.
    pub axis: Option<i64>,
}

#[derive(Default)]
pub(super) struct Needs {
    functions: HashMap<FunctionId, Need>,
    exchanges: HashMap<(FunctionId, NodeId), Exchange>,
    /// For the nodes that need them.
    peers: HashMap<(FunctionId, NodeId), Peers>,
    /// For the same nodes, if no exchange over all replicas is reached.
    near_peers: HashMap<(FunctionId, NodeId), Peers>,
    /// The functions that reach an exchange over all replicas each time they run.
    always_wide: HashSet<FunctionId>,
    /// The functions that two copies cannot share the work of: each has its own seeds and queues.
    indivisible: IndexSet<FunctionId>,
}

impl Needs {
    pub(super) fn of(program: &Program, origins: &Origins) -> Needs {
        let mut needs = Needs::default();
        for need in [Need::ReplicaId, Need::Peers] {
            let functions = program.reaching(|node| own_need(node) == need);
            needs.functions.extend(functions.into_iter().map(|id| (id, need)));
        }
        let mut constants = Constants::new(program, origins);
        let mut of_functions: HashMap<FunctionId, Peers> = HashMap::new();
        for function in program.callees_first() {
            let mut of_function = Peers::None;
            for (id, node) in program[function].body.iter() {
                if needs.of_node(program, node) != Need::Peers {
                    continue;
                }
                let mut peers = Peers::None;
                if is_collective(node) {
                    let exchange = exchange(function, node, &mut constants);
                    peers = exchange.table.peers();
                    needs.exchanges.insert((function, id), exchange);
                }
                for callee in program.callees(node) {
                    // One that is not done yet calls this function back.
                    peers = peers.join(of_functions.get(&callee).unwrap_or(&Peers::All));
                }
                of_function = of_function.join(&peers);
                needs.peers.insert((function, id), peers);
            }
            of_functions.insert(function, of_function);
        }
        needs.add_near_peers(program);
        needs.indivisible = program.reaching(|node| is_on_device(node) || is_seeded(node));
        needs
    }

    fn add_near_peers(&mut self, program: &Program) {
        let mut of_functions: HashMap<FunctionId, Peers> = HashMap::new();
        for function in program.callees_first() {
            let mut of_function = Peers::None;
            for (id, node) in program[function].body.iter() {
                let Some(all) = self.peers.get(&(function, id)) else { continue };
                let (callees, mut near) = (program.callees(node), Peers::None);
                let is_wide = if is_collective(node) {
                    all.is_wide()
                } else {
                    let is_call = !node.is_branch() && !node.is_while();
                    is_call && callees.iter().any(|callee| self.always_wide.contains(callee))
                };
                if is_wide {
                    self.always_wide.insert(function);
                } else if is_collective(node) {
                    near = all.clone();
                }
                for callee in callees {
                    near = near.join(of_functions.get(&callee).unwrap_or(&Peers::All));
                }
                of_function = of_function.join(&near);
                self.near_peers.insert((function, id), near);
            }
            of_functions.insert(function, of_function);
        }
    }

    /// Whether replicas can differ at the branch or loop `node` without a hang on a TPU.
    pub(super) fn may_part(&self, program: &Program, node: &Node) -> bool {
        let callees = program.callees(node);
        let narrow = callees.iter().filter(|&callee| !self.always_wide.contains(callee)).count();
        if callees.iter().any(|callee| self.indivisible.contains(callee)) {
            return false;
        }
        if node.is_branch() {
            return narrow > 1;
        }
        // The condition runs once more where they part.
        let conditions = program.named_by(node, keys::COND);
        let is_test = |&id: &FunctionId| {
            let results = &program[id].def.signature.output_arg;
            results.iter().all(|result| result.r#type == DataType::DT_BOOL)
        };
        let has_effect = |node: &Node| {
            node.op != "ReadVariableOp"
                && Signature::find(&node.op).is_some_and(Signature::is_stateful)
        };
        let is_pure = |&id: &FunctionId| !program[id].body.iter().any(|(_, node)| has_effect(node));
        node.is_while()
            && narrow == callees.len()
            && conditions.iter().all(is_test)
            && program.reachable(conditions).iter().all(is_pure)
    }

    pub(super) fn near_peers(&self, function: FunctionId, node: NodeId) -> Option<&Peers> {
        self.near_peers.get(&(function, node))
    }

    pub(super) fn of_function(&self, function: FunctionId) -> Need {
        self.functions.get(&function).copied().unwrap_or(Need::Nothing)
    }

    pub(super) fn of_node(&self, program: &Program, node: &Node) -> Need {
        let callees = program.callees(node).into_iter();
        callees.map(|callee| self.of_function(callee)).fold(own_need(node), Need::max)
    }

    pub(super) fn exchange(&self, function: FunctionId, node: NodeId) -> Option<&Exchange> {
        self.exchanges.get(&(function, node))
    }

    pub(super) fn peers(&self, function: FunctionId, node: NodeId) -> Option<&Peers> {
        self.peers.get(&(function, node))
    }
}

fn exchange(function: FunctionId, node: &Node, constants: &mut Constants<'_>) -> Exchange {
    let mut input = |slot: usize| constants.get(function, *node.inputs.get(slot)?);
    let table = match input(1) {
        Some(pairs) if node.op == "CollectivePermute" => Table::pairs(&pairs),
        Some(groups) if !node.op.ends_with("V2") => Table::groups(&groups),
        _ => Table::Computed,
    };
    Exchange { table, axis: input(2).and_then(|axis| axis.scalar()) }
}

fn own_need(node: &Node) -> Need {
    if is_collective(node) {
        Need::Peers
    } else if node.op == "XlaReplicaId" || is_on_device(node) || is_seeded(node) {
        Need::ReplicaId
    } else {
        Need::Nothing
    }
}

pub(super) fn is_collective(node: &Node) -> bool {
    matches!(
        &*node.op,
        "CrossReplicaSum"
            | "XlaAllReduce"
            | "XlaReduceScatter"
            | "AllToAll"
            | "CollectivePermute"
            | "CollectiveReduceV2"
            | "CollectiveGatherV2"
            | "CollectiveAllToAllV2"
            | "CollectiveReduceScatterV2"
    )
}

/// Whether `node` draws from a stream of its own. A queue or a dataset is one object for all.
pub(super) fn is_random(node: &Node) -> bool {
    let has_seeds =
        Signature::find(&node.op).is_some_and(|signature| signature.attr("seed2").is_some());
    has_seeds && !node.op.contains("Queue") && !node.op.contains("Dataset")
}

/// Two seeds of 0 ask for another stream in each copy and each run.
pub(super) fn is_seeded(node: &Node) -> bool {
    let is_given = |key| node.has(key) && node.int(key).is_ok_and(|seed| seed != 0);
    (is_given("seed") || is_given("seed2")) && is_random(node)
}
