//! A graph and its library as one list of functions, and who calls whom.

use super::node::{port, source};
use crate::legacy::proto::{Decoded, Function, MetaGraph, Node, Text};
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::prelude::*;
use std::mem::take;

/// The index of the graph itself, which is kept as a function with no name.
pub(super) const ROOT: usize = 0;

pub(super) struct Program<'a> {
    pub functions: Vec<Function<'a>>,
    by_name: HashMap<String, usize>,
    /// The functions that the file names outside its graph, such as the methods of saved objects.
    pub named_outside: HashSet<usize>,
    /// The kinds of node that were read.
    ops: HashSet<String>,
}

impl<'a> Program<'a> {
    pub fn take(meta: &mut MetaGraph<'a>) -> Decoded<Self> {
        let root = Function { nodes: take(&mut meta.graph.nodes), ..Function::default() };
        let mut program = Program {
            functions: vec![root],
            by_name: HashMap::new(),
            named_outside: HashSet::new(),
            ops: HashSet::new(),
        };
        take(&mut meta.graph.functions).into_iter().for_each(|function| program.add(function));
        program.ops = program.used_ops().into_iter().map(str::to_owned).collect();
        let gradients = meta.graph.gradients.iter().flat_map(|(of, by)| [of.clone(), by.clone()]);
        let names = meta.saved_functions()?.into_iter().chain(gradients);
        program.named_outside = names.filter_map(|name| program.find(&name)).collect();
        Ok(program)
    }

    pub fn put_back(mut self, meta: &mut MetaGraph<'a>) -> Decoded {
        let used = self.used_ops();
        meta.retain_op_defs(|op| used.contains(op) || !self.ops.contains(op))?;
        drop(used);
        meta.graph.nodes = take(&mut self.functions[ROOT].nodes);
        self.functions.retain(|function| !function.name().is_empty());
        self.functions.iter_mut().for_each(name_ports);
        meta.graph.functions = self.functions;
        Ok(())
    }

    pub fn add(&mut self, function: Function<'a>) {
        self.by_name.insert(function.name().to_owned(), self.functions.len());
        self.functions.push(function);
    }

    /// Empties a function, so that it is not written.
    pub fn remove(&mut self, index: usize) {
        self.by_name.remove(take(&mut self.functions[index]).name());
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The functions that `node` runs.
    pub fn callees(&self, node: &Node<'_>) -> Vec<usize> {
        let named = node.functions().filter_map(|(_, name)| self.find(name));
        self.find(&node.op).into_iter().chain(named).collect()
    }

    /// Every function, each after those that it runs unless they call it back.
    pub fn callees_first(&self) -> Vec<usize> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.functions.len()]);
        let mut stack = Vec::from_iter((0..self.functions.len()).rev().map(|index| (index, false)));
        while let Some((index, is_done)) = stack.pop() {
            if is_done {
                order.push(index);
            } else if !std::mem::replace(&mut is_seen[index], true) {
                stack.push((index, true));
                let callees =
                    self.functions[index].nodes.iter().flat_map(|node| self.callees(node));
                stack.extend(callees.map(|callee| (callee, false)));
            }
        }
        order
    }

    /// For each function, those that run it.
    pub fn callers(&self) -> Vec<Vec<usize>> {
        let mut callers = vec![Vec::new(); self.functions.len()];
        for (index, function) in self.functions.iter().enumerate() {
            let callees = function.nodes.iter().flat_map(|node| self.callees(node));
            callees.for_each(|callee| callers[callee].push(index));
        }
        callers
    }

    /// The functions that hold a node that `is_wanted`, or run one that does.
    pub fn reaching(&self, is_wanted: impl Fn(&Node<'_>) -> bool) -> IndexSet<usize> {
        let holders = (0..self.functions.len())
            .filter(|&index| self.functions[index].nodes.iter().any(&is_wanted));
        let callers = self.callers();
        closure(holders, |index| callers[index].clone())
    }

    fn used_ops(&self) -> HashSet<&str> {
        self.functions.iter().flat_map(|function| &function.nodes).map(|node| &*node.op).collect()
    }
}

/// `seeds`, and all that `next` leads to from them.
pub(super) fn closure<T: Copy + Eq + std::hash::Hash, I: IntoIterator<Item = T>>(
    seeds: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> I,
) -> IndexSet<T> {
    let (mut found, mut done) = (IndexSet::from_iter(seeds), 0);
    while let Some(&item) = found.get_index(done) {
        found.extend(next(item));
        done += 1;
    }
    found
}

/// New edges are written `node:1`, as in a graph. A function needs `node:output:1`, by the name
/// that the node's present op gives its output.
fn name_ports(function: &mut Function<'_>) {
    let output = |node: &Node<'_>| {
        let mut outputs = Signature::find(&node.op)?.outputs();
        Some((node.name.to_string(), outputs.next().filter(|_| outputs.len() == 0)?.name()))
    };
    let outputs: HashMap<String, &str> = function.nodes.iter().filter_map(output).collect();
    let edges = function.nodes.iter_mut().flat_map(|node| &mut node.inputs);
    for edge in edges.chain(function.returns.iter_mut().map(|(_, edge)| edge)) {
        if let Some(output) = outputs.get(source(edge)).filter(|_| !edge.starts_with('^')) {
            *edge = Text::from(format!("{}:{output}:{}", source(edge), port(edge)));
        }
    }
}
