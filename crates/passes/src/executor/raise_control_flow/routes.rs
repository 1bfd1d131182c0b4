//! Finds how each value and each control edge gets from the body that has it to the one that needs it.
//!
//! A `Switch` and an `Enter` only hand their input on, so their users read that. One that also
//! orders its users after something stays as a `NoOp`, for which they wait.

use super::nodes::{Nodes, Role, is_stateless, unstructured};
use super::schedule::{CONDITION, Schedule, Step};
use super::scopes::Scopes;
use crate::prelude::*;
use atoll_dialect_executor::{Island, control_output};
use std::collections::BTreeSet;

#[derive(Default)]
pub(super) struct Routes {
    pub(super) calls: Vec<CallRoutes>,
    pub(super) bodies: Vec<BodyRoutes>,
    /// The earlier steps of its own body that a step waits for.
    pub(super) waits: HashMap<Step, IndexSet<Step>>,
    /// For each node that only hands a value on, whether it stays as a `NoOp`.
    pub(super) forwarders: HashMap<usize, bool>,
    origins: HashMap<Value, Value>,
}

#[derive(Default)]
pub(super) struct CallRoutes {
    pub(super) predicate: Option<Value>,
    /// The values from outside that its bodies read.
    pub(super) captures: IndexSet<Value>,
    /// The values that a later call with the same predicate reads, and the body that has each.
    pub(super) exports: IndexMap<Value, usize>,
}

#[derive(Default)]
pub(super) struct BodyRoutes {
    /// The nodes of other bodies that this one has its own of: constants, variables, and what the
    /// body of a loop shares with its condition.
    pub(super) copies: BTreeSet<usize>,
    /// The steps that must have run when it returns.
    pub(super) control_outputs: IndexSet<Step>,
}

/// What needs a value or waits for a node: a step of a body, or else its end.
#[derive(Clone, Copy)]
struct User {
    body: usize,
    step: Option<Step>,
}

struct Router<'a> {
    ir: &'a Body,
    nodes: &'a Nodes,
    scopes: &'a Scopes,
    schedule: &'a Schedule,
    routes: Routes,
    /// Values that are yet to be brought to a body.
    pending: Vec<(Value, User)>,
}

impl Routes {
    pub(super) fn of(
        ir: &Body,
        nodes: &Nodes,
        scopes: &Scopes,
        schedule: &Schedule,
    ) -> Result<Routes> {
        let routes = Routes {
            calls: schedule.calls.iter().map(|_| CallRoutes::default()).collect(),
            bodies: schedule.bodies.iter().map(|_| BodyRoutes::default()).collect(),
            ..Routes::default()
        };
        let mut router = Router { ir, nodes, scopes, schedule, routes, pending: Vec::new() };
        router.find_forwarders();
        for (node, &body) in schedule.body_of.iter().enumerate() {
            if let Some(body) = body {
                router.connect_node(node, body);
            }
        }
        // Inner calls first, since one may tell the call around it its predicate.
        for call in (0..schedule.calls.len()).rev() {
            router.connect_call(call)?;
        }
        while let Some((value, user)) = router.pending.pop() {
            router.bring(value, user)?;
        }
        Ok(router.routes)
    }

    /// The value that stands for `value` once the nodes that only hand it on are gone.
    pub(super) fn origin(&self, value: Value) -> Value {
        self.origins.get(&value).copied().unwrap_or(value)
    }
}

impl Router<'_> {
    fn find_forwarders(&mut self) {
        let (ir, nodes) = (self.ir, self.nodes);
        // The predicates that have passed a node with control inputs.
        let mut ordered = HashSet::new();
        for node in 0..nodes.len() {
            let (op, inputs) = (nodes[node].op, &nodes[node].inputs);
            let hands_on = matches!(
                nodes[node].role,
                Role::Switch | Role::LoopSwitch | Role::Enter | Role::EnterConstant
            );
            if !hands_on && !ir.is(Island::op_of(ir, op), Tf::Identity) {
                continue;
            }
            let follows = |input: &Value| ordered.contains(&nodes.producer(ir, *input));
            if !nodes[node].controls.is_empty() || inputs.iter().any(follows) {
                ordered.insert(Some(node));
            }
            // One that takes a reference and gives its value is a read.
            if !hands_on
                || types::is_ref(ir.ty(inputs[0])) && !types::is_ref(ir.ty(ir.result(op, 0)))
            {
                continue;
            }
            let stays = !nodes[node].controls.is_empty()
                || control_output(ir, op).is_some_and(|control| ir.has_uses(control))
                || self.gate(inputs[0]).is_some()
                || inputs.get(1).is_some_and(|&it| ordered.contains(&nodes.producer(ir, it)));
            self.routes.forwarders.insert(node, stays);
            let origin = self.routes.origin(inputs[0]);
            for &output in &ir.results(op)[..ir.results(op).len() - 1] {
                self.routes.origins.insert(output, origin);
            }
        }
    }

    /// The `NoOp` that the users of `value` wait for.
    fn gate(&self, value: Value) -> Option<usize> {
        let source = self.nodes.producer(self.ir, value)?;
        if self.routes.forwarders.get(&source) == Some(&true) { Some(source) } else { None }
    }

    fn connect_node(&mut self, node: usize, body: usize) {
        let (role, inputs) = (self.nodes[node].role, &self.nodes[node].inputs);
        let is_end = matches!(role, Role::NextIteration | Role::Fetch);
        let mut user = User { body, step: if is_end { None } else { Some(Step::Node(node)) } };
        if let (Role::LoopVariable { .. }, Some(call)) = (role, self.schedule.bodies[body].call) {
            user = self.user_for(call);
        }
        for &source in &self.nodes[node].controls {
            self.wait_for_node(source, user);
        }
        let is_closing = self.scopes.construct_of[node].is_some() && role == Role::Merge;
        if is_closing || role == Role::Exit {
            return;
        }
        for (index, &input) in inputs.iter().enumerate() {
            match self.routes.forwarders.get(&node) {
                Some(false) => {}
                Some(true) => self.wait_for_value(input, user),
                None if index > 0 && role == Role::Switch => {
                    self.wait_for_value(input, user);
                }
                None => self.read(input, user),
            }
        }
    }

    fn connect_call(&mut self, number: usize) -> Result {
        let call = &self.schedule.calls[number];
        for &end in &call.ends {
            let inputs = &self.nodes[end].inputs;
            self.routes.waits.entry(Step::Node(end)).or_default().insert(Step::Call(number));
            if let Some(branches) = self.scopes.merged_branches.get(&end) {
                for (&input, &branch) in inputs.iter().zip(branches) {
                    self.read(input, User { body: call.bodies[branch], step: None });
                }
            } else {
                self.connect_exit(end, number)?;
            }
            if let Some(variable) = self.nodes.variable(self.ir.result(self.nodes[end].op, 0)) {
                let value = self.ir.result(self.nodes[variable].op, 0);
                self.read(value, User { body: call.parent, step: Some(Step::Node(end)) });
            }
        }
        if let Some(predicate) = self.scopes.tree[call.construct].predicate {
            let value = *self.routes.calls[number].predicate.get_or_insert(predicate.value);
            self.read(value, self.user_for(number));
        }
        Ok(())
    }

    /// An `Exit` gives the last value of a variable, or one that the loop never changes.
    fn connect_exit(&mut self, exit: usize, call: usize) -> Result {
        let (input, call) = (self.nodes[exit].inputs[0], &self.schedule.calls[call]);
        self.wait_for_value(input, User { body: call.bodies[0], step: None });
        let value = self.routes.origin(input);
        let Some(source) = self.nodes.producer(self.ir, value) else {
            self.pending.push((value, User { body: call.parent, step: Some(Step::Node(exit)) }));
            return Ok(());
        };
        let is_inside = |body: &usize| {
            self.schedule.bodies[*body]
                .subtree
                .contains(&self.schedule.body_of[source].unwrap_or(0))
        };
        if !call.bodies.iter().any(is_inside) {
            self.pending.push((value, User { body: call.parent, step: Some(Step::Node(exit)) }));
        } else if !matches!(self.nodes[source].role, Role::LoopVariable { .. }) {
            let problem = "gives a value that is no variable of its loop";
            return Err(unstructured(self.ir, self.nodes[exit].op, problem));
        }
        Ok(())
    }

    fn user_for(&self, call: usize) -> User {
        User { body: self.schedule.calls[call].parent, step: Some(Step::Call(call)) }
    }

    /// Lets `user` read `value`.
    fn read(&mut self, value: Value, user: User) {
        if let Some(gate) = self.gate(value) {
            self.wait_for_node(gate, user);
        }
        // The predicate as the graph has it is better than the value that it started as, which a
        // session could bypass with a feed.
        if let Some(source) = self.nodes.producer(self.ir, value)
            && let Some(call) = self.schedule.bodies[user.body].call
            && self.nodes[source].role == Role::Switch
            && !self.scopes.inverted.contains(&source)
            && self.scopes.construct_of[source] == Some(self.schedule.calls[call].construct)
        {
            self.routes.calls[call].predicate.get_or_insert(self.nodes[source].inputs[1]);
        }
        self.pending.push((self.routes.origin(value), user));
    }

    fn wait_for_value(&mut self, value: Value, user: User) {
        let source = self.gate(value).or(self.nodes.producer(self.ir, self.routes.origin(value)));
        if let Some(source) = source {
            self.wait_for_node(source, user);
        }
    }

    /// Orders the step that is or holds `user` after the step that is or holds `node`.
    fn wait_for_node(&mut self, node: usize, mut user: User) {
        let Some(mut body) = self.schedule.body_of[node] else { return };
        // It is an argument, and so there from the start.
        if matches!(self.nodes[node].role, Role::LoopVariable { .. }) {
            return;
        }
        let (bodies, mut source) = (&self.schedule.bodies, Step::Node(node));
        while body != user.body {
            if bodies[body].depth >= bodies[user.body].depth {
                let Some(call) = bodies[body].call else { return };
                self.routes.bodies[body].control_outputs.insert(source);
                (body, source) = (self.schedule.calls[call].parent, Step::Call(call));
            } else {
                let Some(call) = bodies[user.body].call else { return };
                user = self.user_for(call);
            }
        }
        match user.step {
            Some(step) if step == source => {}
            Some(step) => drop(self.routes.waits.entry(step).or_default().insert(source)),
            None => drop(self.routes.bodies[body].control_outputs.insert(source)),
        }
    }

    /// Makes `value` available in the body of `user`.
    fn bring(&mut self, value: Value, user: User) -> Result {
        let (ir, nodes, bodies) = (self.ir, self.nodes, &self.schedule.bodies);
        let source = nodes.producer(ir, value);
        let mut home = source.and_then(|source| self.schedule.body_of[source]).unwrap_or(0);
        let holds_user = |body: usize| bodies[body].subtree.contains(&user.body);
        if let Some(source) = source {
            let is_argument = matches!(nodes[source].role, Role::LoopVariable { .. });
            if let Some(variable) = nodes.variable(value) {
                // No function takes or gives it, so only a control edge keeps its order.
                if home != user.body || is_argument || !matches!(user.step, Some(Step::Node(_))) {
                    self.copy(variable, user.body);
                    self.wait_for_node(source, user);
                }
                return Ok(());
            }
            let call = bodies[home].call.map(|call| &self.schedule.calls[call]);
            let sibling = call
                .filter(|call| call.condition.is_some())
                .and_then(|call| call.bodies.iter().copied().find(|&body| holds_user(body)));
            match sibling {
                Some(body) if is_argument || body == home => home = body,
                _ if holds_user(home) => {}
                _ if is_constant(ir, nodes[source].op) => {
                    self.copy(source, user.body);
                    self.wait_for_node(source, user);
                    return Ok(());
                }
                Some(body) if self.can_repeat(source, home) => {
                    self.copy(source, body);
                    home = body;
                }
                _ => {}
            }
        }

        let mut body = user.body;
        while body != home {
            if bodies[home].depth >= bodies[body].depth {
                let Some(call) = bodies[home].call else { break };
                if let (Some(_), Some(source)) = (self.schedule.calls[call].condition, source) {
                    let problem = "gives a value to both the condition and the body of a loop, but cannot run twice";
                    return Err(unstructured(ir, nodes[source].op, problem));
                }
                self.routes.calls[call].exports.insert(value, home);
                home = self.schedule.calls[call].parent;
            } else {
                let Some(call) = bodies[body].call else { break };
                if !self.routes.calls[call].captures.insert(value) {
                    break;
                }
                body = self.schedule.calls[call].parent;
            }
        }
        Ok(())
    }

    /// Whether `node` is in the condition of a loop, and the loop's body can compute it again.
    fn can_repeat(&self, node: usize, home: usize) -> bool {
        let call = self.schedule.bodies[home].call.map(|call| &self.schedule.calls[call]);
        call.is_some_and(|call| call.bodies[CONDITION] == home)
            && matches!(self.nodes[node].role, Role::Island | Role::LoopCond)
            && is_stateless(self.ir, self.nodes[node].op)
    }

    fn copy(&mut self, node: usize, body: usize) {
        if self.schedule.body_of[node] != Some(body) && self.routes.bodies[body].copies.insert(node)
        {
            for &input in &self.nodes[node].inputs {
                self.pending.push((self.routes.origin(input), User { body, step: None }));
            }
        }
    }
}

fn is_constant(ir: &Body, node: Op) -> bool {
    let op = ir.cast::<Island>(node).and_then(|island| island.only_op(ir));
    op.is_some_and(|op| ir.is(op, Tf::Const))
}
