//! The edges of a graph, with names turned into indices.

use super::error_at;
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
}

impl<'g> Wiring<'g> {
    pub fn new(nodes: impl Iterator<Item = &'g NodeDef>) -> Result<Self> {
        let mut wiring =
            Wiring { vertices: nodes.map(Vertex::new).collect(), by_name: HashMap::default() };
        wiring.by_name.reserve(wiring.vertices.len());
        for (index, vertex) in wiring.vertices.iter().enumerate() {
            if wiring.by_name.insert(&vertex.node.name, index).is_some() {
                return Err(error_at(&vertex.node.name, "is defined twice"));
            }
        }
        for index in 0..wiring.vertices.len() {
            let node = wiring.vertices[index].node;
            for input in &node.input {
                let missing = || {
                    error_at(&node.name, format_args!("reads `{input}`, but there is no such node"))
                };
                if let Some(name) = input.strip_prefix('^') {
                    let source = wiring.find(name).ok_or_else(missing)?;
                    wiring.vertices[index].controls.push(source);
                } else {
                    let edge = wiring.edge(input).ok_or_else(missing)?;
                    wiring.vertices[index].data.push(edge);
                }
            }
        }
        Ok(wiring)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The edge for `node`, `node:1`, `node:output` or `node:output:1`.
    pub fn edge<'t>(&self, tensor: &'t str) -> Option<Edge<'t>> {
        let (rest, index) = split_port(tensor);
        let (name, output) = rest.split_once(':').unwrap_or((rest, ""));
        Some(Edge { source: self.find(name)?, output, index })
    }

    /// For each vertex, whether one of `roots` needs it.
    pub fn needed_by(&self, roots: impl Iterator<Item = usize>) -> Vec<bool> {
        let (mut is_needed, mut pending) =
            (vec![false; self.vertices.len()], Vec::from_iter(roots));
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_needed[index], true) {
                pending.extend(self.vertices[index].sources());
            }
        }
        is_needed
    }
}

impl<'g> Vertex<'g> {
    pub fn new(node: &'g NodeDef) -> Self {
        Vertex { node, data: SmallVec::new(), controls: SmallVec::new(), role: Role::Op }
    }

    /// The vertex at the other end of each edge into this one.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        self.data.iter().map(|edge| edge.source).chain(self.controls.iter().copied())
    }

    /// Whether it closes a loop, so that what reads it may come before it.
    pub fn is_next_iteration(&self) -> bool {
        self.role == Role::Op && matches!(&*self.node.op, "NextIteration" | "RefNextIteration")
    }
}
