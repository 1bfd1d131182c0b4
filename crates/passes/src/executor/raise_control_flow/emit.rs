//! Builds a function for each planned body, and the ops that call them.

use super::nodes::{Nodes, Role, is_stateless};
use super::routes::Routes;
use super::schedule::{CONDITION, Call, Schedule, Step};
use super::scopes::Scopes;
use crate::prelude::*;
use atoll_dialect_executor::{Fetch, Graph, Island, SwitchN, Yield, control_type};
use atoll_dialect_tf::attrs;
use atoll_dialect_tf::ops::RefIdentity;
use atoll_ir_core::ops::func::Return;
use atoll_ir_core::{Key, OpDef};

/// The attributes that say where an op runs.
const PLACEMENT: [Key; 6] = [
    keys::DEVICE,
    keys::TPU_REPLICATE,
    keys::REPLICATION_INFO,
    keys::COMPILE_DEVICE_TYPE,
    keys::OUTSIDE_COMPILATION,
    keys::XLA_MUST_COMPILE,
];
/// The attributes that put an op in a cluster. Only the outermost op of a cluster has them.
const CLUSTER: [Key; 3] = [keys::TPU_REPLICATE, keys::REPLICATION_INFO, keys::COMPILE_DEVICE_TYPE];

/// All that the steps before have found.
#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    pub(super) nodes: &'a Nodes,
    pub(super) scopes: &'a Scopes,
    pub(super) schedule: &'a Schedule,
    pub(super) routes: &'a Routes,
}

/// The function that replaces `ir`. Those that it calls are added to `module`.
pub(super) fn emit(ir: &mut Body, graph: Graph, plan: Plan<'_>, module: &mut Module) -> Body {
    name_copied_variables(ir, plan);
    let count = plan.schedule.bodies.len();
    let mut emitter = Emitter {
        ir,
        plan,
        is_in_cluster: vec![false; count],
        functions: vec![(Bytes::from(""), true); count],
        map: ValueMap::new(),
        values: HashMap::default(),
        controls: HashMap::default(),
        is_stateless: true,
    };
    for call in &plan.schedule.calls {
        let is_marked = CLUSTER.iter().any(|key| ir.has_attr(emitter.namesake(call), key));
        for &body in &call.bodies {
            emitter.is_in_cluster[body] = is_marked || emitter.is_in_cluster[call.parent];
        }
    }
    // Inner bodies first, so that a call knows the names of its functions.
    for (number, call) in plan.schedule.calls.iter().enumerate().rev() {
        for index in 0..call.bodies.len() {
            let function = emitter.function(number, index);
            let func = module.add(function);
            let name = module[func].func_name().clone();
            emitter.functions[call.bodies[index]] = (name, emitter.is_stateless);
        }
    }
    emitter.outermost(graph)
}

/// A variable with no `shared_name` goes by the name of its node, which a copy in a function lacks.
fn name_copied_variables(ir: &mut Body, plan: Plan<'_>) {
    for &node in plan.routes.bodies.iter().flat_map(|body| &body.copies) {
        let op = Island::op_of(ir, plan.nodes[node].op);
        let is_variable = plan.nodes.variable(ir.result(plan.nodes[node].op, 0)) == Some(node);
        if is_variable && ir.bytes_attr(op, keys::SHARED_NAME).is_none_or(|name| name.is_empty()) {
            let name = node_name(ir, op).unwrap_or_else(|| format!("{}_{node}", ir.func_name()));
            ir.set_attr(op, keys::SHARED_NAME, name);
        }
    }
}

struct Emitter<'a> {
    ir: &'a Body,
    plan: Plan<'a>,
    is_in_cluster: Vec<bool>,
    /// The name of each body that has been built, and whether it is stateless.
    functions: Vec<(Bytes, bool)>,
    map: ValueMap,
    // Of the body that is being built:
    values: HashMap<Value, Value>,
    controls: HashMap<Step, Value>,
    is_stateless: bool,
}

impl Emitter<'_> {
    fn outermost(&mut self, graph: Graph) -> Body {
        let (ir, nodes) = (self.ir, self.plan.nodes);
        let mut new = Body::function(ir.func_name().clone(), &[], &[], ir.loc(ir.root()).clone());
        let (entry, mut outside) = (new.body(new.root()), ValueMap::new());
        self.values = HashMap::default();
        for &arg in ir.func_args() {
            let copy = new.add_arg(entry, ir.ty(arg), ir.value_loc(arg).clone());
            outside.insert(arg, copy);
            self.values.insert(arg, copy);
        }
        new.set_attrs(new.root(), ir.attrs(ir.root()).clone());
        for op in ir.ops(ir.body(ir.root())) {
            let mut b = new.at_end(entry).located(ir.loc(op).clone());
            let copy = if op == graph.op() {
                let copy = b.op(Graph::DEF, &[], &ir.result_types(op), ir.attrs(op).clone());
                let block = b.add_body(copy, &[]);
                let mut b = b.at_end(block);
                self.add_steps(&mut b, 0);
                let mut fetched = Vec::new();
                for &value in &nodes[nodes.len() - 1].inputs {
                    fetched.push(self.value_of_type(&mut b, value));
                }
                fetched.extend(self.control_outputs(0));
                Fetch::build(&mut b, &fetched);
                copy
            } else {
                b.import(ir, op, &mut outside)
            };
            outside.insert_all(ir.results(op), new.results(copy));
            self.values
                .extend(ir.results(op).iter().copied().zip(new.results(copy).iter().copied()));
        }
        new
    }

    /// The function for the body at `index` of the call `number`.
    fn function(&mut self, number: usize, index: usize) -> Body {
        let (ir, call) = (self.ir, &self.plan.schedule.calls[number]);
        let captures = self.plan.routes.calls[number].captures.iter().copied();
        let parameters = Vec::from_iter(self.loop_values(call).chain(captures));
        let types = Vec::from_iter(parameters.iter().map(|&it| types::drop_ref(ir.ty(it))));
        let namesake = self.namesake(call);
        let part = match (call.condition, index) {
            (Some(_), CONDITION) => "cond".into(),
            (Some(_), _) => "body".into(),
            _ if self.is_case(call) => format!("branch{index}"),
            (None, 0) => "else".into(),
            (None, _) => "then".into(),
        };
        let default = if call.condition.is_some() { "while" } else { "cond" };
        let scope = name_scope(ir, namesake).unwrap_or_else(|| default.into());
        let name = format!("{}_{part}", scope.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));

        let mut new = Body::function(name, &types, &[], ir.loc(namesake).clone());
        new.set_visibility(Visibility::Private);
        self.values = parameters.into_iter().zip(new.func_args().iter().copied()).collect();
        let entry = new.body(new.root());
        let mut b = new.at_end(entry);
        let graph = Graph::build(&mut b, |b| {
            self.add_steps(b, call.bodies[index]);
            let mut fetched = self.add_results(b, number, index);
            fetched.extend(self.control_outputs(call.bodies[index]));
            fetched
        });
        let results = b.results(graph).to_vec();
        Return::build(&mut b, &results);
        new.sync_func_type();
        if !self.is_stateless {
            new.set_attr(new.root(), keys::IS_STATEFUL, Attr::Unit);
        }
        new
    }

    fn add_steps(&mut self, b: &mut Builder<'_>, body: usize) {
        (self.controls, self.is_stateless) = (HashMap::default(), true);
        for &node in &self.plan.routes.bodies[body].copies {
            self.add_node(b, node, body, &[]);
        }
        for &step in self.plan.schedule.bodies[body].steps.iter().rev() {
            let waits = self.plan.routes.waits.get(&step).into_iter().flatten();
            let controls = Vec::from_iter(waits.filter_map(|it| self.controls.get(it).copied()));
            let island = match step {
                Step::Node(node) => self.add_node(b, node, body, &controls),
                Step::Call(call) => Some(self.add_call(b, call, &controls)),
            };
            if let Some(island) = island {
                self.controls.insert(step, island.control(b));
            }
        }
    }

    fn add_node(
        &mut self,
        b: &mut Builder<'_>,
        node: usize,
        body: usize,
        controls: &[Value],
    ) -> Option<Island> {
        let (ir, op, role) = (self.ir, self.plan.nodes[node].op, self.plan.nodes[node].role);
        b.set_location(ir.loc(op).clone());
        let attrs = self.placement(op, body);
        match (role, self.plan.routes.forwarders.get(&node)) {
            (Role::Island, _) => Some(self.copy_island(b, node, body, controls)),
            (Role::LoopVariable { .. } | Role::NextIteration | Role::Fetch, _)
            | (_, Some(false)) => None,
            (Role::Trigger, _) | (_, Some(true)) => {
                Some(add_island(b, Tf::NoOp.def(), &[], &[], attrs, controls))
            }
            _ => Some(self.add_identity(b, node, attrs, controls)),
        }
    }

    fn copy_island(
        &mut self,
        b: &mut Builder<'_>,
        node: usize,
        body: usize,
        controls: &[Value],
    ) -> Island {
        let (ir, node) = (self.ir, &self.plan.nodes[node]);
        for &input in &node.inputs {
            self.map.insert(input, self.value(input));
        }
        let copy =
            b.op(Island::DEF, controls, &ir.result_types(node.op), ir.attrs(node.op).clone());
        let region = b.add_region(copy);
        b.import_region(ir, ir.regions(node.op)[0], region, &mut self.map);
        self.values
            .extend(ir.results(node.op).iter().copied().zip(b.results(copy).iter().copied()));
        self.is_stateless &= is_stateless(ir, node.op);
        if body != 0 {
            // The nodes that `_class` names are in another function now.
            let is_stale =
                |key| key == keys::CLASS || self.is_in_cluster[body] && CLUSTER.contains(&key);
            let inside = Vec::from_iter(b.nested(copy));
            b.map_attrs(&inside, |_, attrs| attrs.filtered(|key, _| !is_stale(key)));
        }
        b.cast(copy).expect("it was built as one")
    }

    /// Adds what is left of a node that gives one value: a `Merge`, an `Exit`, a `LoopCond`, or a
    /// `Switch` or an `Enter` that reads a variable.
    fn add_identity(
        &mut self,
        b: &mut Builder<'_>,
        node: usize,
        attrs: Dict,
        controls: &[Value],
    ) -> Island {
        let taken = self.plan.scopes.taken.get(&node).copied().unwrap_or(0);
        let (ir, node) = (self.ir, &self.plan.nodes[node]);
        let outputs = &ir.results(node.op)[..ir.results(node.op).len() - 1];
        // A call has already said what stands for the results of its ends.
        let is_given = self.values.contains_key(&outputs[0]);
        let mut operands = vec![self.value(if is_given { outputs[0] } else { node.inputs[0] })];
        let mut results = vec![types::drop_ref(ir.ty(outputs[0]))];
        let mut kind = Tf::Identity.def();
        if self.plan.nodes.variable(outputs[0]).is_some() {
            (kind, results[0]) = (RefIdentity::DEF, ir.ty(outputs[0]));
        }
        if node.role == Role::Merge && ir.has_uses(outputs[1]) {
            let index = self.values.get(&outputs[1]).copied();
            let index = index.unwrap_or_else(|| add_index(b, taken, attrs.clone()));
            self.values.insert(outputs[1], index);
            if kind == Tf::Identity.def() {
                kind = Tf::IdentityN.def();
                operands.push(index);
                results.push(ir.ty(outputs[1]));
            }
        }
        let island = add_island(b, kind, &operands, &results, attrs, controls);
        for (index, &output) in outputs.iter().enumerate() {
            if index < results.len() || node.role != Role::Merge {
                self.values.insert(output, b.result(island, index.min(results.len() - 1)));
            }
        }
        island
    }

    fn add_call(&mut self, b: &mut Builder<'_>, number: usize, controls: &[Value]) -> Island {
        let (ir, nodes) = (self.ir, self.plan.nodes);
        let (call, routes) = (&self.plan.schedule.calls[number], &self.plan.routes.calls[number]);
        let symbol = |index: usize| Attr::symbol(self.functions[call.bodies[index]].0.clone());
        let (kind, attrs) = if call.condition.is_some() {
            let enter = nodes[self.plan.scopes.tree[call.construct].node].op;
            let iterations = ir.int_attr(enter, keys::PARALLEL_ITERATIONS).unwrap_or(10);
            // Nothing in the graph says that a variable keeps its shape.
            let attrs = dict! {
                keys::BODY => symbol(0),
                keys::COND => symbol(CONDITION),
                keys::PARALLEL_ITERATIONS => iterations,
                keys::SHAPE_INVARIANT => Attr::Unit,
            };
            (Tf::While, attrs)
        } else if self.is_case(call) {
            (Tf::Case, dict! { keys::BRANCHES => Attr::array((0..call.bodies.len()).map(symbol)) })
        } else {
            (Tf::If, dict! { keys::ELSE_BRANCH => symbol(0), keys::THEN_BRANCH => symbol(1) })
        };
        let is_stateless = call.bodies.iter().all(|&body| self.functions[body].1);
        self.is_stateless &= is_stateless;
        let namesake = self.namesake(call);
        let attrs = attrs.with(keys::IS_STATELESS, is_stateless);
        let attrs = attrs.merged(&self.placement(namesake, call.parent));

        let firsts = self.loop_nodes(call).map(|variable| nodes[variable].inputs[0]);
        let inputs =
            routes.predicate.into_iter().chain(firsts).chain(routes.captures.iter().copied());
        let operands = Vec::from_iter(inputs.map(|input| self.value(input)));
        let outputs = Vec::from_iter(match call.condition {
            Some(_) => {
                Vec::from_iter(self.loop_values(call).chain(routes.captures.iter().copied()))
            }
            None => self.merged_values(call).chain(routes.exports.keys().copied()).collect(),
        });
        let types = Vec::from_iter(outputs.iter().map(|&it| types::drop_ref(ir.ty(it))));
        let op_name = &kind.def().name()["tf.".len()..];
        b.set_location(match name_scope(ir, namesake) {
            Some(scope) => Loc::named(format!("{scope}/{op_name}"), Loc::Unknown),
            None => ir.loc(namesake).clone(),
        });
        let island = add_island(b, kind.def(), &operands, &types, attrs, controls);

        let given =
            outputs.len() - if call.condition.is_some() { routes.captures.len() } else { 0 };
        self.values.extend(outputs[..given].iter().copied().zip(island.outputs(b).iter().copied()));
        for &end in &call.ends {
            let output = ir.result(nodes[end].op, 0);
            if let Some(variable) = nodes.variable(output) {
                self.values.insert(output, self.value(ir.result(nodes[variable].op, 0)));
            } else if nodes[end].role == Role::Exit {
                self.values.insert(output, self.value(nodes[end].inputs[0]));
            }
        }
        island
    }

    /// What the body at `index` of the call `number` returns.
    fn add_results(&mut self, b: &mut Builder<'_>, number: usize, index: usize) -> Vec<Value> {
        let (ir, nodes) = (self.ir, self.plan.nodes);
        let (call, routes) = (&self.plan.schedule.calls[number], &self.plan.routes.calls[number]);
        let mut results = Vec::new();
        b.set_location(ir.loc(self.namesake(call)).clone());
        if let Some(condition) = call.condition {
            if index == CONDITION {
                return vec![self.value(ir.result(nodes[condition].op, 0))];
            }
            for variable in self.loop_nodes(call) {
                if let Role::LoopVariable { next } = nodes[variable].role {
                    results.push(self.plain_value(b, nodes[next].inputs[0]));
                }
            }
            results.extend(routes.captures.iter().map(|&capture| self.value(capture)));
            return results;
        }
        for output in self.merged_values(call) {
            let merge = nodes.producer(ir, output).expect("a node gives it");
            let branches = &self.plan.scopes.merged_branches[&merge];
            // The inputs are nearly always in the order of the branches.
            let is_in_order = branches[index] == index;
            let input =
                if is_in_order { Some(index) } else { branches.iter().position(|&it| it == index) };
            let input = input.expect("each branch has an input");
            results.push(match ir.index_of(output) {
                0 => self.plain_value(b, nodes[merge].inputs[input]),
                _ => add_index(b, input, Dict::EMPTY),
            });
        }
        for (&value, &body) in &routes.exports {
            let is_here = body == call.bodies[index];
            results.push(if is_here {
                self.plain_value(b, value)
            } else {
                add_unused(b, ir.ty(value))
            });
        }
        results
    }

    fn control_outputs(&self, body: usize) -> impl Iterator<Item = Value> {
        let steps = self.plan.routes.bodies[body].control_outputs.iter();
        steps.filter_map(|step| self.controls.get(step).copied())
    }

    /// What stands for `value` in the body that is being built.
    fn value(&self, value: Value) -> Value {
        let origin = self.plan.routes.origin(value);
        match (self.values.get(&origin), self.plan.nodes.variable(origin)) {
            (None, Some(variable)) => self.values[&self.ir.result(self.plan.nodes[variable].op, 0)],
            _ => self.values[&origin],
        }
    }

    /// [`Emitter::value`], read if it is a reference.
    fn plain_value(&self, b: &mut Builder<'_>, value: Value) -> Value {
        let new = self.value(value);
        as_type(b, new, types::drop_ref(b.ty(new)))
    }

    /// [`Emitter::value`], with just the type that it had.
    fn value_of_type(&self, b: &mut Builder<'_>, value: Value) -> Value {
        as_type(b, self.value(value), self.ir.ty(value))
    }

    /// The `Merge` nodes at the head of a loop, but for those of references.
    fn loop_nodes(&self, call: &Call) -> impl Iterator<Item = usize> {
        let is_value = |&node: &usize| {
            self.plan.nodes.variable(self.ir.result(self.plan.nodes[node].op, 0)).is_none()
        };
        call.variables.iter().copied().filter(is_value)
    }

    fn loop_values(&self, call: &Call) -> impl Iterator<Item = Value> {
        self.loop_nodes(call).map(|node| self.ir.result(self.plan.nodes[node].op, 0))
    }

    /// The outputs of the `Merge` nodes of a conditional that its op gives.
    fn merged_values(&self, call: &Call) -> impl Iterator<Item = Value> {
        let outputs =
            call.ends.iter().flat_map(|&end| &self.ir.results(self.plan.nodes[end].op)[..2]);
        outputs.copied().filter(|&output| match self.ir.index_of(output) {
            0 => self.plan.nodes.variable(output).is_none(),
            _ => self.ir.has_uses(output),
        })
    }

    fn is_case(&self, call: &Call) -> bool {
        self.ir.isa::<SwitchN>(self.plan.nodes[self.plan.scopes.tree[call.construct].node].op)
    }

    /// The node from which a call has its name and its placement.
    fn namesake(&self, call: &Call) -> Op {
        let opener = self.plan.scopes.tree[call.construct].node;
        self.plan.nodes[call.condition.or(call.ends.first().copied()).unwrap_or(opener)].op
    }

    fn placement(&self, op: Op, body: usize) -> Dict {
        let is_implied = |key| self.is_in_cluster[body] && CLUSTER.contains(&key);
        self.ir.attrs(op).filtered(|key, _| PLACEMENT.contains(&key) && !is_implied(key))
    }
}

fn add_island(
    b: &mut Builder<'_>,
    kind: &'static OpDef,
    operands: &[Value],
    results: &[Type],
    attrs: Dict,
    controls: &[Value],
) -> Island {
    let island = b.op(Island::DEF, controls, &[results, &[control_type()]].concat(), Dict::EMPTY);
    let op = b.op(kind, operands, results, attrs);
    b.detach(op);
    let region = b.wrap_in_region(op, Yield::DEF);
    b.attach_region(island, region);
    b.cast(island).expect("it was built as one")
}

fn as_type(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty {
        return value;
    }
    add_island(b, Tf::Identity.def(), &[value], &[ty], Dict::EMPTY, &[]).outputs(b)[0]
}

/// Which input of a `Merge` was live.
fn add_index(b: &mut Builder<'_>, index: usize, attrs: Dict) -> Value {
    let ty = Type::scalar(Type::I32);
    let attrs = attrs.with(atoll_ir_core::ops::VALUE, Dense::scalar(Type::I32, index as i64));
    add_island(b, Tf::Const.def(), &[], &[ty], attrs, &[]).outputs(b)[0]
}

/// What a branch gives for a value that only another branch has. Nothing reads it.
fn add_unused(b: &mut Builder<'_>, ty: Type) -> Value {
    let ty = types::drop_ref(ty);
    let attrs = dict! { "shape" => attrs::shape(ty.shape()) };
    add_island(b, Tf::FakeParam.def(), &[], &[ty], attrs, &[]).outputs(b)[0]
}

/// The name that `op` had in a GraphDef. It comes after those of the nodes that it was made from.
fn node_name(ir: &Body, op: Op) -> Option<String> {
    let name = ir.loc(op).parts().filter_map(Loc::node_name).last()?.to_str_lossy();
    name.split('@').next().map(str::to_owned)
}

/// `a/while` for the node `a/while/LoopCond`.
fn name_scope(ir: &Body, op: Op) -> Option<String> {
    let name = node_name(ir, op)?;
    Some(name.rsplit_once('/').map_or(&*name, |(scope, _)| scope).to_owned())
}
