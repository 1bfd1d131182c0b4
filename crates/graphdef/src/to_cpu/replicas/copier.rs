//! Copies the nodes of one graph or function for each replica, and rewires the edges.

use super::clusters::{Clusters, INPUT, OUTPUT};
use super::functions::{Library, Need};
use super::replica_name;
use crate::legacy::proto::{Function, Node, Text};
use crate::to_cpu::frames::{Edges, FRAME_NAME, Frames, is_enter};
use crate::to_cpu::layout::count;
use crate::to_cpu::net::{Net, constant};
use crate::to_cpu::node::{control, identities, identity, no_op, port, source};
use crate::to_cpu::program::Program;
use atoll_ir_core::prelude::*;
use std::ops::Range;

/// More nodes than this would not fit in a protocol buffer, whose limit is 2 GB.
const MAX_NODES: usize = 20_000_000;

pub(super) struct Copier<'n, 'a> {
    pub function: &'n Function<'a>,
    pub program: &'n Program<'a>,
    pub library: &'n mut Library,
    pub clusters: Clusters,
    pub edges: Edges<'n>,
    pub net: Net<'a>,
    /// The names of the copies of each node or argument that has them.
    pub copies: HashMap<&'n str, Vec<String>>,
    /// For a cluster and a handle that it writes, the handle that each replica gets instead.
    pub snapshots: HashMap<(usize, &'n str, usize), Vec<String>>,
    /// For a cluster with snapshots, the node that runs when they have been written back.
    pub finishes: HashMap<usize, String>,
    frames: Frames,
    /// The V1 loops in which replicas exchange data, and which they must therefore share.
    shared_frames: HashSet<usize>,
}

impl<'n, 'a> Copier<'n, 'a> {
    pub fn new(
        function: &'n Function<'a>,
        program: &'n Program<'a>,
        library: &'n mut Library,
        mut clusters: Clusters,
    ) -> Result<Self> {
        let nodes = &function.nodes;
        let edges = Edges::of(nodes);
        let frames = Frames::of(nodes, &edges);
        let exchanges =
            (0..nodes.len()).filter(|&index| library.need(program, &nodes[index]) == Need::Others);
        let shared_frames: HashSet<usize> =
            exchanges.flat_map(|index| frames.around(index)).collect();
        let (mut net, mut copies) = (Net::beside(function), HashMap::new());
        for (index, (node, replicas)) in nodes.iter().zip(&mut clusters.replicas).enumerate() {
            let Some(replicas) = replicas.clone() else { continue };
            library.nodes_made += replicas.len();
            if library.nodes_made > MAX_NODES {
                return Err(node.error(format_args!(
                    "has {} replicas, which takes the graph past {MAX_NODES} nodes",
                    replicas.len()
                )));
            }
            // A loop may have only one `LoopCond`, so that of the first replica stands for all.
            let is_shared = node.op == "LoopCond"
                && frames.innermost(index).is_some_and(|frame| shared_frames.contains(&frame));
            let name = |replica| match replica {
                1.. if !is_shared => net.fresh(&replica_name(&node.name, replica)),
                _ => node.name.to_string(),
            };
            copies.insert(&*node.name, replicas.map(name).collect());
        }
        let (snapshots, finishes) = Default::default();
        Ok(Copier {
            function,
            program,
            library,
            clusters,
            edges,
            net,
            copies,
            snapshots,
            finishes,
            frames,
            shared_frames,
        })
    }

    /// The function with its nodes copied, and its signature as it was but for control outputs.
    pub fn into_function(mut self) -> Result<Function<'a>> {
        let function = self.function;
        for (index, node) in function.nodes.iter().enumerate() {
            match self.clusters.replicas[index].clone() {
                Some(replicas) => self.copy(index, replicas)?,
                None => self.keep(node)?,
            }
        }
        let mut control_returns = function.control_returns.clone();
        for (_, name) in &mut control_returns {
            if self.copies.get(&**name).is_some_and(|copies| copies[..] != [&**name]) {
                self.net.begin(&Node::new(name.clone(), ""));
                *name = self.net.add_as("replicas", no_op(self.all_of(name))).into();
            }
        }
        Ok(Function { nodes: self.net.nodes, control_returns, ..function.without_nodes() })
    }

    /// `edge` as it comes from the copy at `position` of its source.
    pub fn edge_in(&self, edge: &str, position: usize) -> String {
        let name = source(edge);
        match self.copies.get(name).and_then(|copies| copies.get(position)) {
            Some(copy) => edge.replacen(name, copy, 1),
            None => edge.to_owned(),
        }
    }

    /// The control edges that wait for the source of `edge` in every replica.
    pub fn all_of(&self, edge: &str) -> Vec<String> {
        let Some(copies) = self.copies.get(source(edge)) else { return vec![control(edge)] };
        copies.iter().chain(self.finish_of(edge)).map(|name| control(name)).collect()
    }

    pub fn cluster_of(&self, edge: &str) -> Option<usize> {
        self.clusters.member_of[self.edges.source(edge)?]
    }

    fn finish_of(&self, edge: &str) -> Option<&String> {
        self.finishes.get(&self.cluster_of(edge)?)
    }

    /// Adds a node that is in no cluster.
    fn keep(&mut self, node: &Node<'a>) -> Result {
        let mut kept = node.clone();
        kept.inputs.truncate(node.data().len());
        kept.inputs
            .extend(node.controls().iter().flat_map(|edge| self.all_of(edge)).map(Text::from));
        if node.op != OUTPUT {
            self.net.nodes.push(kept);
            return Ok(());
        }
        let ([input], count) = (node.operands()?, count(node, "num_replicas")?);
        self.expect_copies(node, count)?;
        let inputs = (0..count).map(|position| self.edge_in(input, position));
        let output = identities(inputs, &vec![node.ty("T")?; count]).after(self.finish_of(input));
        self.net.begin(&kept);
        self.net.finish(output);
        Ok(())
    }

    fn copy(&mut self, index: usize, replicas: Range<usize>) -> Result {
        let node = &self.function.nodes[index];
        self.expect_copies(node, replicas.len())?;
        let mut copies =
            Vec::from_iter((0..replicas.len()).map(|position| self.rewired(index, position)));
        copies.dedup_by(|a, b| a.name == b.name);
        let need = self.library.need(self.program, node);
        if need == Need::Others {
            return if node.first_argument().is_some() {
                self.fuse(&copies)
            } else {
                self.exchange(node, &copies)
            };
        }
        let has_own_frame = is_enter(node)
            && self
                .frames
                .innermost(index)
                .is_some_and(|frame| !self.shared_frames.contains(&frame));
        for (replica, mut copy) in replicas.zip(copies) {
            if node.op == INPUT || node.op == "XlaReplicaId" {
                self.net.begin(&copy);
                self.net.finish(match node.op == INPUT {
                    true => identity(
                        copy.data()
                            .get(replica)
                            .or(copy.data().first())
                            .ok_or_else(|| node.error("has no inputs"))?,
                        node.ty("T")?,
                    ),
                    false => constant(Dense::scalar(Type::I32, replica as i64)),
                });
                continue;
            }
            if let Some(frame) = node.text(FRAME_NAME).filter(|_| has_own_frame) {
                copy = copy.with(FRAME_NAME, replica_name(&frame, replica));
            }
            if need == Need::Index {
                self.library.retarget(self.program, &mut copy, replica..replica + 1);
            }
            self.net.nodes.push(copy);
        }
        Ok(())
    }

    /// The copy at `position` of the node at `index`, with its own name and edges.
    fn rewired(&self, index: usize, position: usize) -> Node<'a> {
        let (node, cluster) = (&self.function.nodes[index], self.clusters.member_of[index]);
        let mut inputs: Vec<Text<'a>> = Vec::with_capacity(node.inputs.len());
        for edge in node.data() {
            let snapshots = cluster
                .and_then(|cluster| self.snapshots.get(&(cluster, source(edge), port(edge))));
            inputs.push(
                snapshots
                    .map_or_else(
                        || self.edge_in(edge, position),
                        |handles| handles[position].clone(),
                    )
                    .into(),
            );
        }
        for edge in node.controls() {
            match self.cluster_of(edge) == cluster {
                true => inputs.push(self.edge_in(edge, position).into()),
                false => inputs.extend(self.all_of(edge).into_iter().map(Text::from)),
            }
        }
        Node { name: self.copies[&*node.name][position].clone().into(), inputs, ..node.clone() }
    }

    fn expect_copies(&self, node: &Node<'_>, count: usize) -> Result {
        let mut inputs = node
            .data()
            .iter()
            .filter_map(|edge| Some((source(edge), self.copies.get(source(edge))?.len())));
        inputs.find(|&(_, copies)| copies != count).map_or(Ok(()), |(name, copies)| {
            Err(node
                .error(format_args!("has {count} replicas, but its input `{name}` has {copies}")))
        })
    }
}
