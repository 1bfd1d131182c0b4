//! What each node and function must know about the replicas that it runs in.

use super::clusters::Clusters;
use super::constants::Constants;
use super::tables::Table;
use crate::graph::origins::Origins;
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Node, NodeId};
use crate::to_cpu::transfers::is_on_device;
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::prelude::*;

/// The constant inputs of an op that exchanges data.
pub(super) struct Exchange {
    pub table: Table,
    /// That of `XlaReduceScatter`.
    pub axis: Option<i64>,
}

pub(super) struct Needs {
    /// The functions that can tell replicas apart.
    per_replica: IndexSet<FunctionId>,
    exchanges: HashMap<(FunctionId, NodeId), Exchange>,
}

impl Needs {
    pub(super) fn of(
        program: &Program,
        origins: &Origins,
        clustered: &IndexMap<FunctionId, Clusters>,
    ) -> Needs {
        let (mut constants, mut exchanges) = (Constants::new(program, origins), HashMap::new());
        for (&function, clusters) in clustered {
            for &id in clusters.all.iter().flat_map(|cluster| &cluster.nodes) {
                let node = &program[function].body[id];
                if is_collective(node) {
                    exchanges.insert((function, id), exchange(function, node, &mut constants));
                }
            }
        }
        let knows_replica =
            |node: &Node| node.op == "XlaReplicaId" || is_on_device(node) || is_seeded(node);
        Needs { per_replica: program.reaching(knows_replica), exchanges }
    }

    /// Whether each replica needs a copy of `function`.
    pub(super) fn is_per_replica(&self, function: FunctionId) -> bool {
        self.per_replica.contains(&function)
    }

    pub(super) fn exchange(&self, function: FunctionId, node: NodeId) -> Option<&Exchange> {
        self.exchanges.get(&(function, node))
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
