//! Makes each copy of a node do what its replica does.

use super::clusters::{Clusters, INPUT};
use super::collectives;
use super::copies::{Copies, replica_name};
use super::fuse;
use super::guards::Guards;
use super::needs::{Need, Needs, is_seeded};
use super::parting;
use super::tables::Peers;
use super::variants::{Pace, Variants};
use crate::graph::program::{Function, FunctionId, Program};
use crate::graph::{Graph, NodeId};
use crate::to_cpu::builder::{Builder, constant, identity};
use crate::to_cpu::frames::{FRAME_NAME, Frames, is_enter};
use crate::to_cpu::transfers::is_on_device;
use atoll_ir_core::prelude::*;
use std::rc::Rc;

pub(super) struct Specializer<'a> {
    pub program: &'a Program,
    pub needs: &'a Needs,
    pub variants: &'a mut Variants,
    /// The function that `needs` knows these nodes by.
    pub source: FunctionId,
    /// Whether the replicas have parted from some that they might have exchanged data with.
    pub is_apart: bool,
}

impl<'a> Specializer<'a> {
    pub(super) fn replicate(
        mut self,
        function: &mut Function,
        clusters: &Clusters,
    ) -> Result<Copies> {
        let frames = Frames::of(&function.body)?;
        let loops = self.replicated_loops(&function.body, clusters, &frames);
        let mut guards = Guards::of(&function.body, &frames)?;
        let copies = Copies::make(&mut function.body, clusters)?;
        let mut merged_conditions = HashMap::new();
        for cluster in &clusters.all {
            for &id in &cluster.nodes {
                let graph = &mut function.body;
                let peers = frames.innermost(id).and_then(|frame| loops.get(&frame));
                let met = if is_enter(&graph[id]) { peers } else { self.peers(id) };
                for positions in met.map(|met| met.partition(&cluster.replicas)).unwrap_or_default()
                {
                    guards.check(graph, &copies, id, &positions);
                }
                let copies = copies.of(id);
                if let Some(peers) = peers
                    && (is_enter(&graph[id]) || graph[id].op == "LoopCond")
                {
                    for positions in peers.partition(&cluster.replicas) {
                        let group =
                            Vec::from_iter(positions.iter().map(|&position| copies[position]));
                        let leader = if positions[0] == 0 {
                            None
                        } else {
                            Some(cluster.replicas[positions[0]])
                        };
                        share_loop(graph, &group, leader, &mut merged_conditions)?;
                    }
                    continue;
                }
                if is_on_device(&graph[id]) {
                    function.originals.extend(copies.iter().map(|&copy| (copy, id)));
                }
                self.specialize(graph, copies, &cluster.replicas)?;
            }
        }
        merge(&mut function.body, &merged_conditions);
        Ok(copies)
    }

    /// The TF1 loops inside the clusters, each with the replicas that must share it.
    fn replicated_loops(
        &self,
        graph: &Graph,
        clusters: &Clusters,
        frames: &Frames,
    ) -> HashMap<NodeId, Peers> {
        let (mut peers, mut replicated) = (HashMap::<NodeId, Peers>::new(), HashSet::new());
        for &id in clusters.all.iter().flat_map(|cluster| &cluster.nodes) {
            let Some(frame) = frames.innermost(id) else { continue };
            let of_frame = peers.entry(frame).or_default();
            if let Some(own) = self.peers(id) {
                *of_frame = of_frame.join(own);
            }
            if graph[id].op == "LoopCond" {
                replicated.insert(frame);
            }
        }
        for (frame, parent) in frames.inner_first() {
            if let (Some(inner), Some(parent)) = (peers.get(&frame).cloned(), parent) {
                let outer = peers.entry(parent).or_default();
                *outer = outer.join(&inner);
            }
        }
        peers.retain(|frame, _| replicated.contains(frame));
        peers
    }

    fn peers(&self, id: NodeId) -> Option<&'a Peers> {
        if self.is_apart {
            self.needs.near_peers(self.source, id)
        } else {
            self.needs.peers(self.source, id)
        }
    }

    fn specialize(&mut self, graph: &mut Graph, copies: &[NodeId], replicas: &[usize]) -> Result {
        let id = copies[0];
        match self.needs.of_node(self.program, &graph[id]) {
            Need::Nothing if graph[id].op == INPUT => {
                let ty = graph[id].ty("T")?;
                for &copy in copies {
                    let input = identity(graph[copy].first_input()?, ty);
                    Builder::new(graph, copy).replace(copy, input);
                }
            }
            Need::Nothing => {}
            Need::ReplicaId => {
                for (&copy, &replica) in copies.iter().zip(replicas) {
                    self.set_replica(graph, copy, replica)?;
                }
            }
            Need::Peers => match self.needs.exchange(self.source, id) {
                Some(_) if self.peers(id) == Some(&Peers::None) && self.is_apart => {
                    for &copy in copies {
                        parting::fail(graph, copy)?;
                    }
                }
                Some(exchange) => collectives::lower(graph, copies, replicas, exchange)?,
                None => self.run_in_step(graph, copies, replicas)?,
            },
        }
        Ok(())
    }

    fn set_replica(&mut self, graph: &mut Graph, id: NodeId, replica: usize) -> Result {
        let node = &mut graph[id];
        if node.op == "XlaReplicaId" {
            Builder::new(graph, id).replace(id, constant(Dense::scalar(Type::I32, replica as i64)));
        } else if is_seeded(node) {
            // The seeds that TensorFlow gives to ops fit in 32 bits, so this meets none of them.
            let seed = node.int("seed2")?.wrapping_add((replica as i64) << 32);
            node.set("seed2", seed);
        } else if !is_on_device(node) {
            self.variants.retarget(
                self.program,
                self.needs,
                node,
                &Rc::from([replica]),
                Pace::InStep,
            );
        }
        Ok(())
    }

    /// Gives each group of peers one call, branch or loop.
    fn run_in_step(&mut self, graph: &mut Graph, copies: &[NodeId], replicas: &[usize]) -> Result {
        let id = copies[0];
        let pace = if self.is_apart { Pace::Apart } else { Pace::InStep };
        let near = self.needs.near_peers(self.source, id).unwrap_or(&Peers::All);
        let may_part = !self.is_apart && self.needs.may_part(self.program, &graph[id]);
        for positions in self.peers(id).unwrap_or(&Peers::All).partition(replicas) {
            let (group, replicas) = (pick(copies, &positions), pick(replicas, &positions));
            let parts = near.partition(&replicas);
            if !may_part || parts.len() == 1 {
                self.fuse(graph, &group, &replicas, pace)?;
                continue;
            }
            let [in_step, apart] = parting::split(graph, &group)?;
            self.fuse(graph, &in_step, &replicas, Pace::UntilOneStops)?;
            for part in parts {
                self.fuse(graph, &pick(&apart, &part), &pick(&replicas, &part), Pace::Apart)?;
            }
        }
        Ok(())
    }

    fn fuse(
        &mut self,
        graph: &mut Graph,
        group: &[NodeId],
        replicas: &[usize],
        pace: Pace,
    ) -> Result {
        let fused = fuse::nodes(self.program, graph, group)?;
        self.variants.retarget(self.program, self.needs, &mut graph[fused], &replicas.into(), pace);
        Ok(())
    }
}

fn pick<T: Copy>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| items[position]).collect()
}

/// Puts the `group` of copies of an `Enter` or a `LoopCond` in one loop, named after the replica
/// `leader`. A loop has only one `LoopCond`, so the others are noted in `merged`.
fn share_loop(
    graph: &mut Graph,
    group: &[NodeId],
    leader: Option<usize>,
    merged: &mut HashMap<NodeId, NodeId>,
) -> Result {
    let first = group[0];
    if graph[first].op == "LoopCond" {
        let conditions = group.iter().map(|&copy| graph[copy].first_input());
        let conditions: Vec<_> = conditions.collect::<Result<_>>()?;
        let controls =
            Vec::from_iter(group[1..].iter().flat_map(|&copy| graph[copy].controls.clone()));
        graph[first].controls.extend(controls);
        graph[first].inputs[0] = fuse::agreed(graph, first, &conditions, Type::I1);
        merged.extend(group[1..].iter().map(|&copy| (copy, first)));
    } else if let (Some(leader), Some(frame)) = (leader, graph[first].text(FRAME_NAME)) {
        for &copy in group {
            graph[copy].set(FRAME_NAME, replica_name(&frame, leader));
        }
    }
    Ok(())
}

/// Removes each key of `merged`, and gives its users to its value.
fn merge(graph: &mut Graph, merged: &HashMap<NodeId, NodeId>) {
    if merged.is_empty() {
        return;
    }
    for id in graph.ids() {
        if merged.contains_key(&id) {
            graph.remove(id);
        }
        let node = &mut graph[id];
        for source in node.inputs.iter_mut().map(|input| &mut input.node).chain(&mut node.controls)
        {
            *source = merged.get(source).copied().unwrap_or(*source);
        }
    }
}
