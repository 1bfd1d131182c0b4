//! Follows a tensor back through the nodes that only pass it on.

use super::node::{Node, NodeId, Output};
use super::program::{FunctionId, Program};
use super::store::Graph;
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;

pub(crate) struct Origins {
    /// The tensors that are passed on, with where in their function they come from.
    origins: HashMap<(FunctionId, Output), Output>,
    /// The results that are arguments, both by index.
    returned: HashMap<(FunctionId, usize), usize>,
}

impl Origins {
    pub(crate) fn of(program: &Program) -> Result<Origins> {
        let mut all = Origins { origins: HashMap::new(), returned: HashMap::new() };
        for function in program.callees_first() {
            let body = &program[function].body;
            for id in body.topological_order()? {
                for (port, input) in all.passed_on(program, body, id) {
                    all.origins.insert((function, id.output(port)), all.get(function, input));
                }
            }
            let arguments = program[function].arguments.iter().map(|&id| Output::from(id));
            let arguments: HashMap<Output, usize> = arguments.zip(0..).collect();
            for (index, &result) in program[function].results.iter().enumerate() {
                if let Some(&argument) = arguments.get(&all.get(function, body[result].inputs[0])) {
                    all.returned.insert((function, index), argument);
                }
            }
        }
        Ok(all)
    }

    pub(crate) fn get(&self, function: FunctionId, output: Output) -> Output {
        self.origins.get(&(function, output)).copied().unwrap_or(output)
    }

    /// The argument that `function` gives as its result at `index`, if it is one.
    pub(crate) fn returned(&self, function: FunctionId, index: usize) -> Option<usize> {
        self.returned.get(&(function, index)).copied()
    }

    /// Whether the loop `node` leaves the value at `index` as it is.
    pub(crate) fn is_invariant(&self, program: &Program, node: &Node, index: usize) -> bool {
        let bodies = program.result_functions(node);
        bodies.iter().all(|&body| self.returned.get(&(body, index)) == Some(&index))
    }

    /// The ports of the node that give one of its inputs, with that input.
    fn passed_on(&self, program: &Program, graph: &Graph, id: NodeId) -> Vec<(usize, Output)> {
        let node = &graph[id];
        let Some(&first) = node.inputs.first() else { return Vec::new() };
        match &*node.op {
            "Identity" | "Enter" | "Exit" | "NextIteration" | "XlaSharding" | "StopGradient"
            | "GuaranteeConst" | "Snapshot" => vec![(0, first)],
            "Switch" => vec![(0, first), (1, first)],
            "IdentityN" => node.inputs.iter().copied().enumerate().collect(),
            // XLA lets no branch or loop choose between variables.
            "Merge" if node.ty("T").is_ok_and(types::is_resource) => {
                let mut edges = graph.edges_into(id).filter(|&edge| !graph.is_back_edge(edge));
                Vec::from_iter(edges.find_map(|edge| Some((0, node.inputs[edge.slot?]))))
            }
            _ => self.returned_arguments(program, node).unwrap_or_default(),
        }
    }

    fn returned_arguments(&self, program: &Program, node: &Node) -> Option<Vec<(usize, Output)>> {
        let arguments = &node.inputs[program.first_argument(node)?..];
        let callees = program.result_functions(node);
        let (&first, others) = callees.split_first()?;
        let mut passed = Vec::new();
        for port in 0..program[first].results.len() {
            if let Some(&index) = self.returned.get(&(first, port))
                && others.iter().all(|&other| self.returned.get(&(other, port)) == Some(&index))
                && (index == port || !node.is_while())
            {
                passed.push((port, *arguments.get(index)?));
            }
        }
        Some(passed)
    }
}
