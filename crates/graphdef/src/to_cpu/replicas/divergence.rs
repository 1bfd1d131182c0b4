//! Finds the variables to which replicas may write different values.
//!
//! Replicas start to differ at their inputs, their number and their random numbers, and agree again
//! after a reduction over all of them. A function is taken to be called with any of its arguments.

use super::aliases::Aliases;
use super::clusters::{Clusters, INPUT};
use super::needs::{Needs, is_collective, is_random};
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Node, NodeId, Output, closure};
use crate::to_cpu::transfers::is_on_device;
use crate::to_cpu::variables::Variables;
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;

/// Something that may differ between replicas.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    /// All results of a node.
    Node(FunctionId, NodeId),
    /// One result of a call, a branch, a loop or an `IdentityN`.
    Result(FunctionId, Output),
    /// What a variable holds.
    Variable(FunctionId, Output),
    /// Whether, or how often, a function runs.
    Path(FunctionId),
}

pub(super) struct Divergence<'a> {
    program: &'a Program,
    variables: &'a Variables,
    aliases: &'a Aliases<'a>,
    needs: &'a Needs,
    seeds: Vec<Fact>,
    consequences: HashMap<Fact, Vec<Fact>>,
}

impl<'a> Divergence<'a> {
    pub(super) fn new(
        program: &'a Program,
        variables: &'a Variables,
        aliases: &'a Aliases<'a>,
        needs: &'a Needs,
    ) -> Self {
        Divergence {
            program,
            variables,
            aliases,
            needs,
            seeds: Vec::new(),
            consequences: HashMap::new(),
        }
    }

    /// The variables that may end up different, as [`Aliases::variable`] knows them.
    pub(super) fn variables(
        mut self,
        clustered: &IndexMap<FunctionId, Clusters>,
    ) -> HashSet<(FunctionId, Output)> {
        let (program, mut callees) = (self.program, Vec::new());
        for (&function, clusters) in clustered {
            for &id in clusters.all.iter().flat_map(|cluster| &cluster.nodes) {
                callees.extend(program.callees(&program[function].body[id]));
                self.add_node(function, id);
            }
        }
        for function in program.reachable(callees) {
            for (id, _) in program[function].body.iter() {
                self.add_node(function, id);
            }
        }
        let facts =
            closure(self.seeds, |fact| self.consequences.get(&fact).into_iter().flatten().copied());
        let variable = |fact| {
            if let Fact::Variable(function, id) = fact { Some((function, id)) } else { None }
        };
        facts.into_iter().filter_map(variable).collect()
    }

    fn add_node(&mut self, function: FunctionId, id: NodeId) {
        let body = &self.program[function].body;
        let (node, fact) = (&body[id], Fact::Node(function, id));
        if node.op == INPUT {
            return self.add_input(function, id);
        }
        if let Some(first) = self.program.first_argument(node) {
            return self.add_call(function, id, first);
        }
        // A custom gradient passes the terms of a sum through one of these, beside the sum.
        if node.op == "IdentityN" {
            for (port, &input) in node.inputs.iter().enumerate() {
                self.implies(self.tensor(function, input), Fact::Result(function, id.output(port)));
            }
            return;
        }
        if let Some(exchange) = self.needs.exchange(function, id)
            && matches!(&*node.op, "CrossReplicaSum" | "XlaAllReduce")
            && exchange.table.is_one_group()
        {
            return;
        }
        let accesses = self.variables.accesses(self.program, node);
        let is_host_state = node.is_outside_compiled()
            && accesses.is_empty()
            && Signature::find(&node.op).is_none_or(Signature::is_stateful);
        if node.op == "XlaReplicaId"
            || is_random(node)
            || is_on_device(node)
            || is_collective(node)
            || is_host_state
        {
            self.seeds.push(fact);
        }
        for &input in &node.inputs {
            self.implies(self.tensor(function, input), fact);
        }
        // In a TF1 branch, a constant is tied to the predicate only by waiting for a pivot.
        for &source in &node.controls {
            let is_switched = |input: &Output| body[input.node].op == "Switch";
            if body[source].op == "Identity" && body[source].inputs.iter().any(is_switched) {
                self.implies(Fact::Node(function, source), fact);
            }
        }
        for (slot, usage) in accesses {
            let variable = self.variable(function, node.inputs[slot]);
            if usage.reads {
                self.implies(variable, fact);
            }
            if usage.device_writes {
                self.implies(fact, variable);
                self.implies(Fact::Path(function), variable);
            }
        }
        if let ("StackPushV2" | "StackPopV2", Some(&handle)) = (&*node.op, node.inputs.first()) {
            self.implies(fact, self.variable(function, handle));
            self.implies(self.variable(function, handle), fact);
        }
    }

    fn add_input(&mut self, function: FunctionId, id: NodeId) {
        let body = &self.program[function].body;
        let node = &body[id];
        let is_equal = |pair: &[Output]| {
            let [a, b] = [0, 1].map(|index| self.aliases.variable(function, pair[index]));
            let value = |output: Output| constant_value(&body[output.node]);
            a == b || value(a).is_some() && value(a) == value(b)
        };
        if !node.is_set("is_mirrored_variable") && !node.inputs.windows(2).all(is_equal) {
            self.seeds.push(Fact::Node(function, id));
        }
        if node.ty("T").is_ok_and(types::is_resource) {
            for &input in &node.inputs {
                self.implies(self.variable(function, id.into()), self.variable(function, input));
                self.implies(self.variable(function, input), self.variable(function, id.into()));
            }
        }
    }

    fn add_call(&mut self, function: FunctionId, id: NodeId, first_argument: usize) {
        let program = self.program;
        // Here this says that the replicas take different branches, or numbers of trips.
        let (node, path) = (&program[function].body[id], Fact::Node(function, id));
        let (choice, inputs) = node.inputs.split_at(first_argument.min(node.inputs.len()));
        for &input in choice {
            self.implies(self.tensor(function, input), path);
        }
        let (callees, givers) = (program.callees(node), program.result_functions(node));
        let writes = self
            .variables
            .accesses(program, node)
            .into_iter()
            .filter(|(_, usage)| usage.device_writes);
        let written: HashSet<usize> = writes.map(|(slot, _)| slot - first_argument).collect();
        for &callee in &callees {
            self.implies(path, Fact::Path(callee));
            self.implies(Fact::Path(function), Fact::Path(callee));
            for (index, (&input, &argument)) in
                inputs.iter().zip(&program[callee].arguments).enumerate()
            {
                let (outer, inner) =
                    (self.variable(function, input), self.variable(callee, argument.into()));
                self.implies(self.tensor(function, input), Fact::Node(callee, argument));
                self.implies(outer, inner);
                if written.contains(&index) {
                    self.implies(inner, outer);
                }
                if node.is_while() {
                    let carried = Fact::Result(function, id.output(index));
                    self.implies(self.tensor(function, input), carried);
                    self.implies(carried, Fact::Node(callee, argument));
                }
            }
            for (port, &result) in program[callee].results.iter().enumerate() {
                if !givers.contains(&callee) {
                    self.implies(Fact::Node(callee, result), path);
                    continue;
                }
                self.implies(Fact::Node(callee, result), Fact::Result(function, id.output(port)));
                if self.variables.origins.get(function, id.output(port)).node == id {
                    self.implies(path, Fact::Result(function, id.output(port)));
                }
            }
        }
    }

    fn implies(&mut self, cause: Fact, consequence: Fact) {
        self.consequences.entry(cause).or_default().push(consequence);
    }

    fn tensor(&self, function: FunctionId, output: Output) -> Fact {
        let node = &self.program[function].body[output.node];
        if node.op == "IdentityN" || self.program.first_argument(node).is_some() {
            Fact::Result(function, output)
        } else {
            Fact::Node(function, output.node)
        }
    }

    fn variable(&self, function: FunctionId, handle: Output) -> Fact {
        Fact::Variable(function, self.aliases.variable(function, handle))
    }
}

fn constant_value(node: &Node) -> Option<&atoll_proto::EncodedAttr> {
    if node.op == "Const" { node.attr.get("value") } else { None }
}
