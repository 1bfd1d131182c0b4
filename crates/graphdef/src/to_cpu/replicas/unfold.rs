//! Writes out in its cluster each call, branch and loop in which replicas exchange data, so that an
//! edge can join the copies of the exchange.
//!
//! ```text
//! y = If(p, x)   =>   s = Switch(x, p)   y = IdentityN(Merge(then(s:1), else(s:0)))
//! ```
//!
//! A loop becomes one of `Enter`, `Merge`, `Switch`, `NextIteration` and `Exit`. TensorFlow does the
//! same before it runs either.

use super::budget::Budget;
use super::clusters::Clusters;
use super::needs::is_collective;
use crate::graph::builder::{
    Builder, cluster_marks, constant, identities, identity, merge, no_op, switch,
};
use crate::graph::frames::{FRAME_NAME, Frames, is_enter};
use crate::graph::origins::Origins;
use crate::graph::program::{FunctionId, MAIN, Program};
use crate::graph::{Graph, Node, NodeId, Output, Role};
use crate::keys::OUTPUT_SHAPES;
use crate::to_cpu::transfers::is_on_device;
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;

struct Unfolder<'a> {
    program: &'a Program,
    origins: &'a Origins,
    graph: &'a mut Graph,
    is_main: bool,
    /// The name of the outermost node, which those from its functions are named after.
    scope: String,
    /// The node that is being replaced.
    id: NodeId,
    /// The nodes that have come from functions.
    inlined: Vec<NodeId>,
}

/// The results of a function or a node, and a node that runs when its effects have happened.
struct Ends {
    results: Vec<Output>,
    types: Vec<Type>,
    done: NodeId,
}

/// Returns the functions that may have lost their last use.
pub(super) fn exchanges(
    program: &mut Program,
    clustered: &IndexMap<FunctionId, Clusters>,
) -> Result<HashSet<FunctionId>> {
    let exchanging = program.reaching(is_collective);
    let has_exchange = |program: &Program, node: &Node| {
        program.callees(node).iter().any(|it| exchanging.contains(it))
    };
    let mut roots = Vec::new();
    for (&function, clusters) in clustered {
        for cluster in &clusters.all {
            let nodes = cluster
                .nodes
                .iter()
                .filter(|&&id| has_exchange(program, &program[function].body[id]));
            roots.extend(nodes.map(|&id| (function, cluster, id)));
        }
    }
    if roots.is_empty() {
        return Ok(HashSet::new());
    }
    let calls = roots
        .iter()
        .map(|&(function, cluster, id)| (&program[function].body[id], cluster.replicas));
    Budget::expect_room_to_unfold(program, calls, &exchanging)?;

    let (origins, mut callees) = (Origins::of(program)?, Vec::new());
    for (function, cluster, root) in roots {
        callees.extend(program.callees(&program[function].body[root]));
        let mut graph = std::mem::take(&mut program[function].body);
        let Some(metadata) = cluster.metadata else {
            return Err(graph[root].error("exchanges data between replicas, but is in no cluster"));
        };
        let marks = cluster_marks(&graph[metadata]);
        graph[root].attr.extend(marks);
        let mut unfolder = Unfolder {
            program,
            origins: &origins,
            scope: graph[root].name.clone(),
            graph: &mut graph,
            is_main: function == MAIN,
            id: root,
            inlined: vec![root],
        };
        while let Some(id) = unfolder.inlined.pop() {
            if has_exchange(program, &unfolder.graph[id]) {
                unfolder.id = id;
                unfolder.unfold()?;
            }
        }
        program[function].body = graph;
    }
    Ok(program.reachable(callees).into_iter().collect())
}

impl Unfolder<'_> {
    fn unfold(&mut self) -> Result {
        let node = self.graph[self.id].clone();
        if !self.program.is_plain_control_flow(&node) {
            return Err(node
                .error(
                    "runs a function that exchanges data between replicas, which has no CPU form",
                )
                .help("exchange data only in plain calls, branches and loops"));
        }
        let mut awaited = node.controls.clone();
        for &input in &node.inputs {
            // A control edge from a `Switch` does not say which way it went.
            let source = &self.graph[input.node];
            let ty = if source.is_switch() { Some(source.ty("T")?) } else { None };
            awaited.push(ty.map_or(input, |ty| self.add("taken", identity(input, ty))).node);
        }
        let ready = self.add("ready", no_op(awaited)).node;
        let ends = if node.is_while() {
            self.unfold_loop(&node, ready)?
        } else if node.is_branch() {
            self.unfold_branch(&node, ready)?
        } else {
            self.inline(self.program.callees(&node)[0], &node.inputs, ready)?
        };
        let end =
            if ends.types.is_empty() { no_op([]) } else { identities(ends.results, &ends.types) };
        Builder::in_cluster(self.graph, self.id).replace(self.id, end.after([ends.done]));
        Ok(())
    }

    fn unfold_branch(&mut self, node: &Node, ready: NodeId) -> Result<Ends> {
        let (choice, types) = (node.first_input()?, node.types("Tin")?);
        let mut branches = Vec::new();
        if node.has("branches") {
            let index = self.add("index", identity(choice, Type::I32).after([ready]));
            let functions = self.program.named_by(node, "branches");
            for (number, &function) in functions.iter().enumerate() {
                let is_last = number + 1 == functions.len();
                branches.push((function, self.chooses(index, number as i64, is_last), 1));
            }
        } else {
            let ty = node.ty("Tcond")?;
            let predicate = self.add("predicate", identity(choice, ty).after([ready]));
            let predicate = self.truth(predicate, ty);
            branches.push((self.callee(node, "then_branch")?, predicate, 1));
            branches.push((self.callee(node, "else_branch")?, predicate, 0));
        }

        let (results, mut all, mut tokens) = (node.types("Tout")?, Vec::new(), Vec::new());
        for (function, predicate, port) in branches {
            let mut taken =
                |value, ty| self.add("switch", switch(value, predicate, ty)).node.output(port);
            let arguments =
                Vec::from_iter(node.inputs[1..].iter().zip(&types).map(|(&it, &ty)| taken(it, ty)));
            let pivot = taken(predicate, Type::I1);
            let pivot = self.add("pivot", identity(pivot, Type::I1));
            let ends = self.inline(function, &arguments, pivot.node)?;
            if ends.types != results {
                return Err(node.error("has a branch whose results are not its own"));
            }
            tokens.push(self.add("token", identity(pivot, Type::I1).after([ends.done])));
            all.push(ends.results);
        }
        let done = self.add("merge", merge(&tokens, Type::I1));
        let done = self.add("done", identity(done, Type::I1)).node;
        let mut merged = Vec::new();
        for (index, &ty) in results.iter().enumerate() {
            let values = Vec::from_iter(all.iter().map(|results| results[index]));
            merged.push(self.add("merge", merge(&values, ty)));
        }
        Ok(Ends { results: merged, types: results, done })
    }

    /// Whether a `Case` takes the branch `number`. The last also stands for any that it lacks.
    fn chooses(&mut self, index: Output, number: i64, is_last: bool) -> Output {
        let mut compare = |op: &str, bound: i64| {
            let bound =
                self.add("number", constant(Dense::scalar(Type::I32, bound)).after([index.node]));
            self.add(op, Node::new(op, [index, bound]).with("T", Type::I32))
        };
        if !is_last {
            return compare("Equal", number);
        }
        let either = [compare("Less", 0), compare("GreaterEqual", number)];
        self.add("LogicalOr", Node::new("LogicalOr", either))
    }

    fn unfold_loop(&mut self, node: &Node, ready: NodeId) -> Result<Ends> {
        let (condition, body) = (self.callee(node, keys::COND)?, self.callee(node, keys::BODY)?);
        let (types, count) = (node.types("T")?, node.inputs.len());
        if types.len() != count {
            return Err(node.error(format_args!("needs {} inputs", types.len())));
        }
        // One more variable stands for the trip itself.
        let token = self.add("token", constant(Dense::scalar(Type::I1, 1)).after([ready]));
        let variables =
            node.inputs.iter().copied().zip(types.iter().copied()).chain([(token, Type::I1)]);
        let (frame, mut values, mut carried) =
            (format!("{}/frame", node.name), Vec::new(), Vec::new());
        for (index, (input, ty)) in variables.enumerate() {
            let is_invariant = self.origins.returned(body, index) == Some(index);
            let enter = Node::new("Enter", [input]).with("T", ty).with(FRAME_NAME, &*frame);
            let enter =
                enter.with("is_constant", is_invariant).with(keys::PARALLEL_ITERATIONS, 1i64);
            let mut value = self.add("enter", enter.after([ready]));
            if !is_invariant {
                value = self.add("merge", merge(&[value, value], ty));
                carried.push((index, ty, value.node));
            }
            values.push(value);
        }

        let test = self.inline(condition, &values[..count], values[count].node)?;
        let (&[result], &[ty]) = (&test.results[..], &test.types[..]) else {
            return Err(node.error("needs a condition with one result"));
        };
        let goes_on = self.truth(result, ty);
        let goes_on = self.add("LoopCond", Node::new("LoopCond", [goes_on]));
        let mut results = [&node.inputs[..], &[token]].concat();
        for &(index, ty, _) in &carried {
            let trip = self.add("switch", switch(values[index], goes_on, ty)).node;
            values[index] = trip.output(1);
            results[index] = self.add("exit", Node::new("Exit", [trip.output(0)]).with("T", ty));
        }

        let pivot = self.add("pivot", identity(values[count], Type::I1));
        let mut trip = self.inline(body, &values[..count], pivot.node)?;
        if trip.types != types {
            return Err(node.error("has a body whose results are not its own"));
        }
        trip.results.push(self.add("token", identity(pivot, Type::I1).after([trip.done])));
        for (index, ty, merge) in carried {
            let next = Node::new("NextIteration", [trip.results[index]]).with("T", ty);
            let next = self.add("next", next);
            self.graph[merge].inputs[1] = next;
        }
        let done = self.add("done", identity(results[count], Type::I1)).node;
        results.truncate(count);
        Ok(Ends { results, types, done })
    }

    /// Adds the nodes of `callee`, which run if and when `start` does.
    fn inline(&mut self, callee: FunctionId, arguments: &[Output], start: NodeId) -> Result<Ends> {
        let function = &self.program[callee];
        let (name, body) = (function.def.name(), &function.body);
        let problem = |problem: &str| {
            self.graph[self.id].error(format_args!("exchanges data in `{name}`, {problem}"))
        };
        let (Some(inputs), Some(types)) = (function.argument_types(), function.result_types())
        else {
            return Err(problem("which has no fixed type"));
        };
        if inputs.len() != arguments.len() || types.len() != function.results.len() {
            return Err(problem("whose arguments or results are not its own"));
        }
        if self.is_main
            && body.iter().any(|(_, node)| node.inputs.iter().any(|it| !it.is_numbered()))
        {
            return Err(problem("which has an op that TensorFlow does not declare"));
        }

        let mut copies = HashMap::new();
        for ((&id, &argument), ty) in function.arguments.iter().zip(arguments).zip(inputs) {
            copies.insert(id, self.add("argument", identity(argument, ty).after([start])).node);
        }
        let ops = Vec::from_iter(body.iter().filter(|(_, node)| node.role() == Role::Op));
        for &(id, node) in &ops {
            let copy = self.copy(node, start);
            copies.insert(id, self.graph.add(copy));
        }
        let tensor = |input: &Output| NodeId::output(copies[&input.node], input.port);
        for (id, node) in ops {
            let copy = &mut self.graph[copies[&id]];
            copy.inputs = node.inputs.iter().map(tensor).collect();
            copy.controls = node.controls.iter().map(|source| copies[source]).collect();
            // When TensorFlow inlines a call, the constants in it follow only its control inputs.
            if node.sources().next().is_none() || !self.program.callees(node).is_empty() {
                copy.controls.push(start);
            }
            self.inlined.push(copies[&id]);
        }

        // All of a function's effects happen, whether or not a result needs them.
        let ends = body
            .iter()
            .filter(|(_, node)| matches!(node.role(), Role::Return | Role::ControlReturn));
        let awaited = ends.flat_map(|(_, node)| node.sources()).map(|source| copies[&source]);
        let effects = Frames::of(body)?.effects(body, &body.ids(), None);
        let effects = effects.iter().map(|id| copies[id]).chain([start]);
        let has_branches = body.iter().any(|(_, node)| node.is_switch());
        let b = &mut Builder::in_cluster(self.graph, self.id);
        let [_, effects] = b.wait_for("effects", effects, has_branches);
        let done = self.add("returned", no_op(awaited.chain([start, effects]))).node;
        let mut results = Vec::new();
        for (&id, &ty) in function.results.iter().zip(&types) {
            let result = identity(tensor(&body[id].inputs[0]), ty).after([start, done]);
            results.push(self.add("result", result));
        }
        Ok(Ends { results, types, done })
    }

    /// `node` without edges, as part of the function that `start` starts.
    fn copy(&self, node: &Node, start: NodeId) -> Node {
        // The user feeds and fetches by the names of these.
        let name = if is_on_device(node) {
            node.name.clone()
        } else {
            format!("{}/{}", self.scope, node.name)
        };
        let mut copy = node.without_edges().named(name);
        copy.attr.retain(|key, _| key != keys::CLASS && key != OUTPUT_SHAPES);
        // Each use of a function has its own loops, and its own sections on the host.
        let frame = is_enter(node).then_some(FRAME_NAME);
        for key in frame.into_iter().chain([keys::OUTSIDE_COMPILATION]) {
            if let Some(name) = node.text(key) {
                copy.set(key, format!("{}/{name}", self.graph[start].name));
            }
        }
        copy.attr.remove(keys::TPU_REPLICATE);
        copy.attr.extend(cluster_marks(&self.graph[self.id]));
        copy
    }

    fn callee(&self, node: &Node, key: &str) -> Result<FunctionId> {
        let function = self.program.named_by(node, key).first().copied();
        function.ok_or_else(|| node.error(format_args!("needs the attribute `{key}`, a function")))
    }

    fn truth(&mut self, value: Output, ty: Type) -> Output {
        if ty == Type::I1 {
            value
        } else {
            self.add("ToBool", Node::new("ToBool", [value]).with("T", ty))
        }
    }

    fn add(&mut self, label: &str, node: Node) -> Output {
        Builder::in_cluster(self.graph, self.id).add_as(label, node)
    }
}
