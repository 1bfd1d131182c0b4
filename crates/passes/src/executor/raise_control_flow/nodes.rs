//! The nodes of a graph, numbered, with the part that each plays in its control flow.

use crate::prelude::*;
use atoll_dialect_executor::{
    ControlTrigger, Enter, Exit, Fetch, Graph, Island, LoopCond, Merge, NextIterationSink,
    NextIterationSource, Switch, SwitchN, control_inputs, data_inputs, is_control,
};
use atoll_dialect_tf::signature::Signature;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

/// The nodes in order, with the fetch last. A loop's back edges are no inputs here.
pub(super) struct Nodes {
    all: Vec<Node>,
    numbers: HandleMap<Op, usize>,
    /// For each reference, the node of the variable that it stands for.
    variables: HashMap<Value, usize>,
}

pub(super) struct Node {
    pub(super) op: Op,
    pub(super) role: Role,
    pub(super) inputs: SmallVec<[Value; 3]>,
    pub(super) controls: SmallVec<[usize; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Island,
    /// A `Switch` or a `_SwitchN` of a conditional.
    Switch,
    /// Joins the branches of a conditional.
    Merge,
    /// Gives a loop variable its first value.
    Enter,
    /// Gives every iteration the same value.
    EnterConstant,
    /// The `Merge` at the head of a loop, and the `NextIteration` that feeds it.
    LoopVariable {
        next: usize,
    },
    LoopCond,
    /// Sends a value into a loop's body or to an `Exit`. Its predicate is no input here.
    LoopSwitch,
    NextIteration,
    /// An `Identity` on the way to an `Exit`, as gated gradients have. The `Exit` takes over its edges.
    Leaving,
    Exit,
    /// Waits for its inputs, whether they are dead or not.
    Trigger,
    Fetch,
}

impl Nodes {
    pub(super) fn of(ir: &Body, graph: Graph) -> Result<Nodes> {
        let mut nodes =
            Nodes { all: Vec::new(), numbers: HandleMap::new(), variables: HashMap::default() };
        let ops = ir.ops(ir.body(graph)).filter(|&op| !ir.isa::<NextIterationSource>(op));
        let ops = Vec::from_iter(ops);
        for (number, &op) in ops.iter().enumerate() {
            nodes.numbers.insert(op, number);
        }
        for op in ops {
            let node = nodes.read(ir, op)?;
            nodes.all.push(node);
            nodes.track_references(ir, nodes.len() - 1)?;
        }
        nodes.check_loop_references(ir)?;
        Ok(nodes)
    }

    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    /// The node that gives `value`, unless that is from outside the graph.
    pub(super) fn producer(&self, ir: &Body, value: Value) -> Option<usize> {
        self.numbers.get(ir.defining_op(value)?).copied()
    }

    /// The nodes that `node` reads or waits for. They may repeat.
    pub(super) fn sources(&self, ir: &Body, node: usize) -> impl Iterator<Item = usize> {
        let producers = self[node].inputs.iter().filter_map(|&input| self.producer(ir, input));
        producers.chain(self[node].controls.iter().copied())
    }

    /// The node of the variable that `value` refers to.
    pub(super) fn variable(&self, value: Value) -> Option<usize> {
        self.variables.get(&value).copied()
    }

    fn read(&self, ir: &Body, op: Op) -> Result<Node> {
        let mut inputs = SmallVec::from_slice(data_inputs(ir, op));
        let mut controls = SmallVec::from_slice(control_inputs(ir, op));
        let role = if ir.isa::<Island>(op) {
            self.add_captures(ir, op, &mut inputs, &mut controls);
            let is_identity = ir.is(Island::op_of(ir, op), Tf::Identity);
            match inputs[..] {
                [input] if is_identity && self.is_leaving(ir, input) => Role::Leaving,
                _ => Role::Island,
            }
        } else if ir.isa::<Switch>(op) && is_loop_condition(ir, inputs[1]) {
            inputs.truncate(1);
            Role::LoopSwitch
        } else if ir.isa::<Switch>(op) || ir.isa::<SwitchN>(op) {
            Role::Switch
        } else if ir.isa::<Merge>(op) {
            self.merge_role(ir, op, &mut inputs)?
        } else if ir.isa::<Enter>(op) {
            let is_constant = ir.bool_attr(op, Enter::IS_CONSTANT) == Some(true);
            if is_constant { Role::EnterConstant } else { Role::Enter }
        } else if ir.isa::<NextIterationSink>(op) {
            inputs.remove(0);
            Role::NextIteration
        } else if ir.isa::<LoopCond>(op) {
            Role::LoopCond
        } else if ir.isa::<Exit>(op) {
            while let Some(identity) = inputs.first().and_then(|&it| self.leaving_identity(ir, it))
            {
                inputs[0] = self[identity].inputs[0];
                controls.extend(control_inputs(ir, self[identity].op).iter().copied());
            }
            Role::Exit
        } else if ir.isa::<ControlTrigger>(op) {
            Role::Trigger
        } else if ir.isa::<Fetch>(op) {
            Role::Fetch
        } else {
            return Err(ir.error(op, "is no node of a conditional or a loop"));
        };
        for &value in inputs.iter().chain(&controls) {
            self.check_edge(ir, value, op, role)?;
        }
        let controls = controls.iter().filter_map(|&control| self.producer(ir, control)).collect();
        Ok(Node { op, role, inputs, controls })
    }

    /// Adds what the ops of `island` take from outside it.
    fn add_captures(
        &self,
        ir: &Body,
        island: Op,
        inputs: &mut SmallVec<[Value; 3]>,
        controls: &mut SmallVec<[Value; 3]>,
    ) {
        for &value in ir.nested(island).flat_map(|op| ir.operands(op)) {
            if ir.is_defined_inside(value, island) {
                continue;
            }
            if is_control(ir, value) { controls.push(value) } else { inputs.push(value) }
        }
    }

    /// Tells the head of a loop from the end of a conditional, and takes its back edge out of `inputs`.
    fn merge_role(&self, ir: &Body, op: Op, inputs: &mut SmallVec<[Value; 3]>) -> Result<Role> {
        let source = |value| ir.defined_by::<NextIterationSource>(value);
        let Some(back) = inputs.iter().position(|&input| source(input).is_some()) else {
            return Ok(Role::Merge);
        };
        let sink = source(inputs.remove(back)).and_then(|source| source.sink(ir));
        let next = sink.and_then(|sink| self.numbers.get(sink.op()));
        let is_entered = match inputs[..] {
            [first] => self.producer(ir, first).is_some_and(|it| self[it].role == Role::Enter),
            _ => false,
        };
        match next {
            Some(&next) if is_entered && !ir.has_uses(ir.result(op, 1)) => {
                Ok(Role::LoopVariable { next })
            }
            _ => Err(unstructured(
                ir,
                op,
                "heads a loop, so it must join one `Enter` and one `NextIteration`, and give only the value",
            )),
        }
    }

    /// Whether `value` is live only when its loop ends.
    fn is_leaving(&self, ir: &Body, value: Value) -> bool {
        self.producer(ir, value).is_some_and(|source| match self[source].role {
            Role::LoopSwitch => ir.index_of(value) == 0,
            role => role == Role::Leaving,
        })
    }

    fn leaving_identity(&self, ir: &Body, value: Value) -> Option<usize> {
        self.producer(ir, value).filter(|&source| self[source].role == Role::Leaving)
    }

    /// Checks that what only the frame of a loop may read, nothing else does.
    fn check_edge(&self, ir: &Body, value: Value, user: Op, role: Role) -> Result {
        let source = self.producer(ir, value).map(|source| self[source].role);
        let is_leaving = self.is_leaving(ir, value);
        let problem = if ir.defined_by::<NextIterationSource>(value).is_some() {
            "reads a `NextIteration`, which only the `Merge` at the head of a loop may"
        } else if is_leaving && !matches!(role, Role::Leaving | Role::Exit) {
            "reads the value that ends a loop, which only an `Exit` may"
        } else if role == Role::Exit && !is_leaving && !is_control(ir, value) {
            "must read the first output of a `Switch` on a `LoopCond`"
        } else if source == Some(Role::Enter) && !matches!(role, Role::LoopVariable { .. }) {
            "reads an `Enter` that is not constant, so it would run in the first iteration only"
        } else {
            return Ok(());
        };
        Err(unstructured(ir, user, problem))
    }

    /// No function can take a reference. It gets a node of its own for the same variable instead.
    fn track_references(&mut self, ir: &Body, node: usize) -> Result {
        let Node { op, role, ref inputs, .. } = self.all[node];
        let variable = match (role, &inputs[..]) {
            (Role::Island, []) if can_be_shared(ir, op) => Some(node),
            (Role::Merge, [first, rest @ ..]) => {
                let is_same =
                    rest.iter().all(|&other| self.variable(other) == self.variable(*first));
                if is_same { self.variable(*first) } else { None }
            }
            (_, [first, ..]) => self.variable(*first),
            _ => None,
        };
        for &result in ir.results(op) {
            if !types::is_ref(ir.ty(result)) {
                continue;
            }
            if let Some(variable) = variable {
                self.variables.insert(result, variable);
            } else if role != Role::Island && ir.users(result).any(|user| gives_reference(ir, user))
            {
                return Err(ir
                    .error(op, "passes on a reference that does not stand for one variable")
                    .help("build the graph with resource variables"));
            }
        }
        Ok(())
    }

    fn check_loop_references(&self, ir: &Body) -> Result {
        for node in &self.all {
            if let Role::LoopVariable { next } = node.role
                && let Some(variable) = self.variable(ir.result(node.op, 0))
                && self.variable(self[next].inputs[0]) != Some(variable)
            {
                return Err(ir
                    .error(node.op, "refers to another variable after the first iteration")
                    .help("build the graph with resource variables"));
            }
        }
        Ok(())
    }
}

impl Index<usize> for Nodes {
    type Output = Node;

    fn index(&self, node: usize) -> &Node {
        &self.all[node]
    }
}

impl IndexMut<usize> for Nodes {
    fn index_mut(&mut self, node: usize) -> &mut Node {
        &mut self.all[node]
    }
}

/// The error for control flow that neither `tf.cond` nor `tf.while_loop` could have built.
pub(super) fn unstructured(ir: &Body, op: Op, problem: &str) -> Diagnostic {
    ir.error(Island::op_of(ir, op), problem).help(
        "only control flow that nests, as `tf.cond` and `tf.while_loop` build it, can be raised",
    )
}

/// Whether `node` computes its results from its inputs and does nothing else.
pub(super) fn is_stateless(ir: &Body, node: Op) -> bool {
    ir.nested(node).all(|op| {
        if ir.has_trait(op, Traits::TERMINATOR) {
            return true;
        }
        if let Some(is_stateless) = ir.bool_attr(op, keys::IS_STATELESS) {
            return is_stateless;
        }
        let signature = ir.name(op).strip_prefix("tf.").and_then(Signature::find);
        signature.is_some_and(|signature| !signature.is_stateful())
            && !ir.operands(op).iter().any(|&operand| types::is_ref(ir.ty(operand)))
    })
}

fn is_loop_condition(ir: &Body, predicate: Value) -> bool {
    ir.defined_by::<LoopCond>(predicate).is_some()
}

/// Whether two nodes like `node` with one `shared_name` have the same state.
fn can_be_shared(ir: &Body, node: Op) -> bool {
    let op = Island::op_of(ir, node);
    ir.has_attr(op, keys::SHARED_NAME)
        || matches!(Tf::of(ir, op), Some(Tf::Variable | Tf::VariableV2))
}

fn gives_reference(ir: &Body, op: Op) -> bool {
    ir.results(op).iter().any(|&result| types::is_ref(ir.ty(result)))
}
