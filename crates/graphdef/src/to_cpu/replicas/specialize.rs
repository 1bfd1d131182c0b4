//! Makes each copy of a node do what its replica does.

use super::clusters::{Clusters, INPUT};
use super::copies::{Copies, replica_name};
use super::needs::{Needs, is_seeded};
use super::variants::Variants;
use super::{collectives, lockstep};
use crate::graph::builder::{Builder, constant, identity};
use crate::graph::frames::{FRAME_NAME, Frames, is_enter};
use crate::graph::program::{Function, FunctionId, Program};
use crate::graph::{Graph, NodeId};
use crate::to_cpu::transfers::is_on_device;
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;

pub(super) struct Specializer<'a> {
    pub program: &'a Program,
    pub needs: &'a Needs,
    pub variants: &'a mut Variants,
}

impl Specializer<'_> {
    /// Copies the `clusters` of `function`, which has been taken out of the program at `source`.
    pub(super) fn replicate(
        &mut self,
        source: FunctionId,
        function: &mut Function,
        mut clusters: Clusters,
    ) -> Result {
        let graph = &mut function.body;
        let gathers = lockstep::prepare(self.program, self.needs, source, graph, &mut clusters)?;
        let members = Vec::from_iter(clusters.all.iter().flat_map(|it| &it.nodes).copied());
        let frames = Frames::of(graph)?;
        let conditions = members.iter().filter(|&&id| graph[id].op == "LoopCond");
        let own_loops: HashSet<NodeId> =
            conditions.filter_map(|&id| frames.innermost(id)).collect();

        let copies = Copies::make(graph, &clusters)?;
        for id in gathers {
            copies.gather(graph, id);
        }
        for id in members {
            if let Some(exchange) = self.needs.exchange(source, id) {
                collectives::lower(graph, copies.of(id), exchange)?;
                continue;
            }
            if is_on_device(&graph[id]) {
                function.originals.extend(copies.of(id).iter().map(|&copy| (copy, id)));
            }
            let starts_own_loop = is_enter(&graph[id])
                && frames.innermost(id).is_some_and(|it| own_loops.contains(&it));
            for (replica, &copy) in copies.of(id).iter().enumerate() {
                if graph[copy].op == INPUT {
                    let input = identity(graph[copy].first_input()?, graph[copy].ty("T")?);
                    Builder::new(graph, copy).replace(copy, input);
                } else if starts_own_loop && replica > 0 {
                    let frame = graph[copy].text(FRAME_NAME).unwrap_or_default();
                    graph[copy].set(FRAME_NAME, replica_name(&frame, replica));
                } else {
                    self.set_replica(graph, copy, replica)?;
                }
            }
        }
        Ok(())
    }

    /// A copy of `original` for `replica`.
    pub(super) fn variant(
        &mut self,
        original: FunctionId,
        replica: usize,
        name: String,
    ) -> Result<Function> {
        let mut function = self.program[original].clone();
        function.def.signature.get_or_insert_default().name = name;
        function.def.attr.remove(keys::XLA_MUST_COMPILE);
        function.is_entry_point = false;
        for id in function.body.ids() {
            self.set_replica(&mut function.body, id, replica)?;
        }
        Ok(function)
    }

    fn set_replica(&mut self, graph: &mut Graph, id: NodeId, replica: usize) -> Result {
        let node = &mut graph[id];
        if node.op == "XlaReplicaId" {
            Builder::new(graph, id).replace(id, constant(Dense::scalar(Type::I32, replica as i64)));
        } else if is_seeded(node) {
            // The seeds that TensorFlow gives to ops fit in 32 bits, so this meets none of them.
            let seed = node.int("seed2")?.wrapping_add((replica as i64) << 32);
            node.set("seed2", seed);
        } else {
            self.variants.retarget(self.program, self.needs, node, replica);
        }
        Ok(())
    }
}
