//! Refuses a model whose copies would not fit in a file, before they are made.

use super::clusters::{Clusters, INPUT};
use super::needs::{Need, Needs};
use crate::graph::program::{Function, FunctionId, Program};
use crate::graph::{Graph, NodeId};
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
                    budget.charge(body, id, cluster.replicas.len())?;
                    note_callees(&mut replicas, &body[id], cluster.replicas.len());
                }
            }
        }
        for function in program.callees_first().into_iter().rev() {
            if let Some(&count) = replicas.get(&function)
                && needs.of_function(function) != Need::Nothing
            {
                budget.charge_function(&program[function], count)?;
                for (_, node) in program[function].body.iter() {
                    note_callees(&mut replicas, node, count);
                }
            }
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
