//! The edges of a graph, with names turned into indices.

use super::error::error_at;
use atoll_ir_core::prelude::*;
use atoll_proto::{NodeDef, split_port};
use smallvec::SmallVec;

pub(super) struct Wiring<'g> {
    pub vertices: Vec<Vertex<'g>>,
    by_name: HashMap<&'g str, usize>,
}

pub(super) struct Vertex<'g> {
    pub node: &'g NodeDef,
    pub data: SmallVec<[Edge<'g>; 3]>,
    pub controls: SmallVec<[usize; 2]>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Op,
    /// Stands for the argument with this index.
    Argument(usize),
    /// Makes no op, and only takes part in the order.
    Result,
}

/// One output of a vertex.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Edge<'g> {
    pub source: usize,
    /// In a function, the output that `index` counts within. If empty, it counts among all.
    pub output: &'g str,
    pub index: usize,
    /// Whether it names an output and no index, and so stands for all of a list.
    pub is_whole_list: bool,
}

impl<'g> Wiring<'g> {
    pub(super) fn new(nodes: impl Iterator<Item = &'g NodeDef>) -> Result<Self> {
        let vertices = Vec::from_iter(nodes.map(|node| Vertex::new(node, Role::Op)));
        let mut by_name = HashMap::default();
        by_name.reserve(vertices.len());
        for (index, vertex) in vertices.iter().enumerate() {
            if by_name.insert(&*vertex.node.name, index).is_some() {
                return Err(error_at(&vertex.node.name, "is defined twice"));
            }
        }
        let mut wiring = Wiring { vertices, by_name };
        for index in 0..wiring.vertices.len() {
            wiring.connect(index)?;
        }
        Ok(wiring)
    }

    fn connect(&mut self, index: usize) -> Result {
        let node = self.vertices[index].node;
        for input in &node.input {
            let missing =
                || error_at(&node.name, format_args!("reads `{input}`, but there is no such node"));
            if let Some(name) = input.strip_prefix('^') {
                let source = self.find(name).ok_or_else(missing)?;
                self.vertices[index].controls.push(source);
            } else {
                let edge = self.edge(input).ok_or_else(missing)?;
                self.vertices[index].data.push(edge);
            }
        }
        Ok(())
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = &'g NodeDef> {
        self.vertices.iter().map(|vertex| vertex.node)
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The edge for `node`, `node:1`, `node:output` or `node:output:1`.
    pub(super) fn edge<'t>(&self, tensor: &'t str) -> Option<Edge<'t>> {
        let (rest, index) = split_port(tensor);
        let (name, output) = rest.split_once(':').unwrap_or((rest, ""));
        let is_whole_list = !output.is_empty() && rest.len() == tensor.len();
        Some(Edge { source: self.find(name)?, output, index, is_whole_list })
    }

    /// For each vertex, whether one of `roots` needs it.
    pub(super) fn needed_by(&self, roots: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut is_needed = vec![false; self.vertices.len()];
        let mut worklist = Vec::from_iter(roots);
        while let Some(index) = worklist.pop() {
            if !is_needed[index] {
                is_needed[index] = true;
                worklist.extend(self.vertices[index].sources());
            }
        }
        is_needed
    }
}

impl<'g> Vertex<'g> {
    fn new(node: &'g NodeDef, role: Role) -> Self {
        Vertex { node, data: SmallVec::new(), controls: SmallVec::new(), role }
    }

    /// The argument at `index`. It reads nothing, whatever `node` did.
    pub(super) fn argument(node: &'g NodeDef, index: usize) -> Self {
        Vertex::new(node, Role::Argument(index))
    }

    /// The vertex at the other end of each edge into this one.
    pub(super) fn sources(&self) -> impl Iterator<Item = usize> {
        self.data.iter().map(|edge| edge.source).chain(self.controls.iter().copied())
    }

    /// Whether it closes a loop, so that what reads it may come before it.
    pub(super) fn is_next_iteration(&self) -> bool {
        self.role == Role::Op && matches!(&*self.node.op, "NextIteration" | "RefNextIteration")
    }
}

impl Edge<'_> {
    pub(super) fn first_output(source: usize) -> Self {
        Edge { source, output: "", index: 0, is_whole_list: false }
    }
}
