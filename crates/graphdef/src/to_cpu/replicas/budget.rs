//! Refuses a model whose copies would not fit in a file, before they are made.

use super::clusters::{Clusters, INPUT};
use super::needs::Needs;
use crate::graph::program::{Function, FunctionId, Program};
use crate::graph::{Graph, Node, NodeId};
use atoll_ir_core::prelude::*;

const MAX_NODES: usize = 2_000_000;
/// The most that a protocol buffer holds.
const MAX_BYTES: usize = i32::MAX as usize;

/// What the copies take so far.
#[derive(Default)]
pub(super) struct Budget {
    nodes: usize,
    bytes: usize,
}

impl Budget {
    /// Charges for the clusters, and for one copy in each replica of the functions that need it.
    pub(super) fn expect_room(
        program: &Program,
        clustered: &IndexMap<FunctionId, Clusters>,
        needs: &Needs,
    ) -> Result {
        let (mut budget, mut replicas) = (Budget::default(), HashMap::new());
        let note_callees = |replicas: &mut HashMap<FunctionId, usize>, node, count: usize| {
            for callee in program.callees(node) {
                let most = replicas.entry(callee).or_default();
                *most = count.max(*most);
            }
        };
        for (&function, clusters) in clustered {
            let body = &program[function].body;
            for cluster in &clusters.all {
                for &id in &cluster.nodes {
                    budget.charge(body, id, cluster.replicas)?;
                    note_callees(&mut replicas, &body[id], cluster.replicas);
                }
            }
        }
        for function in program.callees_first().into_iter().rev() {
            if let Some(&count) = replicas.get(&function)
                && needs.is_per_replica(function)
            {
                budget.charge_function(&program[function], count)?;
                for (_, node) in program[function].body.iter() {
                    note_callees(&mut replicas, node, count);
                }
            }
        }
        Ok(())
    }

    /// Charges for `calls`, each with its replicas, once the functions that are `exchanging` have
    /// been written out in them.
    pub(super) fn expect_room_to_unfold<'a>(
        program: &Program,
        calls: impl Iterator<Item = (&'a Node, usize)>,
        exchanging: &IndexSet<FunctionId>,
    ) -> Result {
        // A function that calls itself has no size.
        let size = |sizes: &HashMap<FunctionId, usize>, node: &Node| {
            let callees = program.callees(node);
            if !callees.iter().any(|callee| exchanging.contains(callee)) {
                return Some(1);
            }
            callees
                .iter()
                .try_fold(1, |all: usize, callee| Some(all.saturating_add(*sizes.get(callee)?)))
        };
        let mut sizes = HashMap::new();
        for function in program.callees_first() {
            let mut nodes = program[function].body.iter();
            let all = nodes
                .try_fold(0, |all: usize, (_, node)| Some(all.saturating_add(size(&sizes, node)?)));
            sizes.extend(all.map(|all| (function, all)));
        }
        let mut budget = Budget::default();
        for (call, replicas) in calls {
            let Some(nodes) = size(&sizes, call) else {
                return Err(
                    call.error("exchanges data between replicas in a function that calls itself")
                );
            };
            budget.nodes = budget.nodes.saturating_add(nodes.saturating_mul(replicas));
            budget.expect_rest(call, replicas)?;
        }
        Ok(())
    }

    pub(super) fn charge_function(&mut self, function: &Function, replicas: usize) -> Result {
        for (id, node) in function.body.iter() {
            let is_shared = node.op == "Const" && node.controls.is_empty();
            self.charge(&function.body, id, if is_shared { 1 } else { replicas })?;
        }
        Ok(())
    }

    fn charge(&mut self, graph: &Graph, id: NodeId, replicas: usize) -> Result {
        let node = &graph[id];
        let attrs = node.attr.iter().map(|(key, value)| key.len() + value.size());
        // Each copy of an input takes just one of its tensors.
        let inputs = node.inputs.iter().take(if node.op == INPUT { 1 } else { usize::MAX });
        let names = inputs.map(|input| graph[input.node].name.len() + 2);
        let size = node.name.len() + attrs.chain(names).sum::<usize>();
        self.nodes += replicas;
        self.bytes = self.bytes.saturating_add(size.saturating_mul(replicas));
        self.expect_rest(node, replicas)
    }

    fn expect_rest(&self, node: &Node, replicas: usize) -> Result {
        let limit = if self.nodes > MAX_NODES {
            format!("{MAX_NODES} nodes")
        } else if self.bytes > MAX_BYTES {
            "2 GB".to_owned()
        } else {
            return Ok(());
        };
        Err(node
            .error(format_args!(
                "has {replicas} replicas, whose copies take the graph past {limit}"
            ))
            .help("export the model with fewer replicas"))
    }
}
