//! Assigns each op of a step to a stage, and copies stages into other functions.

use super::{Kind, STAGE, Step, order, packed_variable, taken_values};
use crate::prelude::*;
use atoll_dialect_device::Replicate;
use atoll_dialect_tf::ops::{AssignVariable, ReadVariable, WithAttrs};
use atoll_dialect_tpu::ops::{ReplicatedInput, ReplicatedOutput};

/// Some ops of the step, with the values that they take from it and give to it.
#[derive(Default)]
pub(super) struct Stage {
    pub ops: Vec<Op>,
    pub inputs: IndexSet<Value>,
    pub outputs: Vec<Value>,
}

/// The step's stages, indexed by [`Kind`]. Each is a cluster of its own, so a value that one gives
/// to another leaves through a `TPUReplicatedOutput` and enters through a `TPUReplicatedInput`.
pub(super) fn divide(ir: &mut Body, step: &Step) -> Result<[Stage; 4]> {
    check_variables(ir)?;
    let mut kinds = assign(ir, step);
    check_lookups(ir, step, &kinds)?;
    add_boundaries(ir, step, &mut kinds)?;
    let mut stages: [Stage; 4] = Default::default();
    for op in ir.ops(step.block) {
        if let Some(&kind) = kinds.get(op) {
            stages[kind as usize].ops.push(op);
        }
    }
    for op in order::of(ir, step, &kinds).into_iter().flatten() {
        let Some(&kind) = kinds.get(op) else { continue };
        let stage = &mut stages[kind as usize];
        for value in taken_values(ir, op) {
            match ir.defining_op(value).map(|source| kinds.get(source)) {
                Some(Some(&source)) if source == kind => {}
                Some(Some(&source)) if source > kind => {
                    let error = ir.error(op, "takes a value from a later stage of the step");
                    return Err(error.note(ir.value_loc(value), "the value is made here"));
                }
                _ => drop(stage.inputs.insert(value)),
            }
        }
        let leaves = |value: &&Value| {
            ir.users(**value).any(|user| kind_of(ir, step, &kinds, user) != Some(kind))
        };
        stage.outputs.extend(ir.results(op).iter().filter(leaves));
    }
    Ok(stages)
}

/// Each stage gets a copy of a variable's input, and stages in one cluster share it.
fn check_variables(ir: &Body) -> Result {
    for &variable in ir.func_args().iter().filter(|&&arg| types::is_resource(ir.ty(arg))) {
        let inputs = ir.users(variable).filter(|&user| ir.isa::<ReplicatedInput>(user));
        for (index, input) in inputs.enumerate() {
            if packed_variable(ir, input).is_none() {
                return Err(ir.error(input, "must be packed for its step to be divided"));
            }
            if index > 0 {
                return Err(ir.error(input, "is one of several inputs for one variable, but a step with embeddings can have only one"));
            }
        }
    }
    Ok(())
}

/// The lookups may run a step ahead, so it must be plain what else happens to their variables.
fn check_lookups(ir: &Body, step: &Step, kinds: &HandleMap<Op, Kind>) -> Result {
    let is_lookup = |&op: &Op| kind_of(ir, step, kinds, op) == Some(Kind::Forward);
    for (index, &variable) in ir.func_args().iter().enumerate() {
        if !types::is_resource(ir.ty(variable)) {
            continue;
        }
        let users = ir.users(variable).filter(|&user| !ir.has_trait(user, Traits::TERMINATOR));
        let (lookups, others): (Vec<Op>, Vec<Op>) = users.partition(is_lookup);
        if let (Some(&lookup), Some(&other)) = (lookups.first(), others.first()) {
            let message = format!("shares argument {index} between its lookups and a later stage");
            return Err(ir
                .error(ir.root(), message)
                .note(ir.loc(lookup), "the lookups use it here")
                .note(ir.loc(other), "the later stage uses it here")
                .help("pass the variable to both through one packed `tf.TPUReplicatedInput`"));
        }
        for input in lookups.into_iter().filter(|&op| ir.isa::<ReplicatedInput>(op)) {
            for user in ir.result_users(input) {
                if !ir.isa::<ReadVariable>(user) && !ir.isa::<AssignVariable>(user) {
                    return Err(ir.error(
                        user,
                        "uses a variable of the lookups, which may only be read or assigned",
                    ));
                }
            }
        }
    }
    Ok(())
}

fn kind_of(ir: &Body, step: &Step, kinds: &HandleMap<Op, Kind>, op: Op) -> Option<Kind> {
    kinds.get(ir.ancestor_in(step.block, op)?).copied()
}

/// The forward stage takes all that leads to it, the backward stage all that follows from it, and
/// the core stage all the rest that is connected to the TPU.
fn assign(ir: &Body, step: &Step) -> HandleMap<Op, Kind> {
    let mut kinds = HandleMap::new();
    let ops: Vec<Op> = ir
        .ops_without_terminator(step.block)
        .filter(|&op| op != step.metadata.op() && op != step.status.op())
        .collect();
    let mut free: HashSet<Op> = ops.iter().copied().collect();
    let seeds = |free: &mut HashSet<Op>, is_seed: &dyn Fn(Op) -> bool| -> Vec<Op> {
        ops.iter().copied().filter(|&op| is_seed(op) && free.remove(&op)).collect()
    };
    let forward = seeds(&mut free, &|op| ir.str_attr(op, STAGE) == Some("forward"));
    let backward = seeds(&mut free, &|op| ir.has_attr(op, STAGE));
    let mut grow = |free: &mut HashSet<Op>, mut work: Vec<Op>, kind| {
        while let Some(op) = work.pop() {
            kinds.insert(op, kind);
            if kind != Kind::Backward {
                let sources = taken_values(ir, op).filter_map(|value| ir.defining_op(value));
                work.extend(sources.filter(|source| free.remove(source)));
            }
            if kind != Kind::Forward {
                let users = ir.result_users(op).filter_map(|user| ir.ancestor_in(step.block, user));
                work.extend(users.filter(|user| free.remove(user)));
            }
        }
    };
    grow(&mut free, forward, Kind::Forward);
    grow(&mut free, backward, Kind::Backward);
    let is_on_tpu = |op| ir.has_attr(op, keys::REPLICATION_INFO) || ir.isa::<ReplicatedOutput>(op);
    let core = seeds(&mut free, &is_on_tpu);
    grow(&mut free, core, Kind::Core);
    for op in ops.into_iter().filter(|op| free.contains(op)) {
        kinds.insert(op, Kind::Host);
    }
    kinds
}

fn add_boundaries(ir: &mut Body, step: &Step, kinds: &mut HandleMap<Op, Kind>) -> Result {
    let replicas = usize::try_from(step.metadata.num_replicas(ir)).ok();
    let Some(replicas) = replicas.filter(|n| (1..=Replicate::MAX_REPLICAS).contains(n)) else {
        return Err(ir.error(step.metadata, "has a number of replicas that is out of range"));
    };
    if let Some(user) = ir.result_users(step.status).next() {
        return Err(ir.error(user, "uses the status of a cluster that is to be divided"));
    }
    for op in ir.ops(step.block).collect::<Vec<_>>() {
        let Some(&kind) = kinds.get(op) else { continue };
        let is_input = ir.isa::<ReplicatedInput>(op);
        if !is_input && !ir.has_attr(op, keys::REPLICATION_INFO) {
            continue;
        }
        for value in ir.results(op).to_vec() {
            let crosses_to = |ir: &Body, kinds: &HandleMap<Op, Kind>, user: Op| {
                if !is_input && ir.isa::<ReplicatedOutput>(user) {
                    return None;
                }
                kind_of(ir, step, kinds, user).filter(|&other| other != kind)
            };
            let mut others: Vec<Kind> =
                ir.users(value).filter_map(|user| crosses_to(ir, kinds, user)).collect();
            others.sort_unstable();
            others.dedup();
            let (mut last, was_used) = (op, !others.is_empty());
            if !is_input && was_used {
                last = ReplicatedOutput::build(&mut ir.after(op), value, replicas).into();
                ir.set_attr(last, keys::DEVICE, "");
                kinds.insert(last, kind);
            }
            for other in others {
                let entry = if is_input {
                    ReplicatedInput::assume(ir.after(op).copy(op, &mut ValueMap::new()))
                } else {
                    let (parts, ty) = (ir.results(last).to_vec(), ir.ty(value));
                    ReplicatedInput::build(&mut ir.after(last), &parts, ty).with_attr(
                        ir,
                        keys::DEVICE,
                        "",
                    )
                };
                kinds.insert(entry.op(), other);
                ir.replace_uses_if(value, entry.output(ir), |ir, at| {
                    crosses_to(ir, kinds, at.op) == Some(other)
                });
            }
            if is_input && !ir.has_uses(value) && kind == Kind::Host && was_used {
                kinds.remove(op);
                ir.erase(op);
            }
        }
    }
    Ok(())
}

/// Copies stages of a step into one function, as one cluster.
pub(super) struct Copier<'a> {
    from: &'a Body,
    step: &'a Step,
    cluster: Bytes,
    is_declared: bool,
    /// If one input serves all uses of an argument, what the inputs so far have made of each.
    inputs: Option<HashMap<Value, Value>>,
}

impl<'a> Copier<'a> {
    pub(super) fn new(from: &'a Body, step: &'a Step, cluster: impl Into<Bytes>) -> Self {
        let cluster = cluster.into();
        Copier { from, step, cluster, is_declared: false, inputs: None }
    }

    /// Gives each argument one replicated input, as stages that share a variable need.
    pub(super) fn merging_inputs(self) -> Self {
        Copier { inputs: Some(HashMap::default()), ..self }
    }

    /// Appends `stage` to `function`. `map` holds its inputs, and receives its outputs.
    pub(super) fn copy(&mut self, stage: &Stage, function: &mut Body, map: &mut ValueMap) {
        let (from, block) = (self.from, function.body(function.root()));
        let is_on_tpu = stage.ops.iter().any(|&op| {
            from.has_attr(op, keys::REPLICATION_INFO) || from.isa::<ReplicatedOutput>(op)
        });
        if is_on_tpu && !std::mem::replace(&mut self.is_declared, true) {
            let status = function.at_start(block).import(from, self.step.status, map);
            function.set_attr(status, keys::TPU_COMPILATION_STATUS, &self.cluster);
            let metadata = function.at_start(block).import(from, self.step.metadata, map);
            function.set_attr(metadata, keys::REPLICATION_INFO, &self.cluster);
        }
        for &op in &stage.ops {
            if let Some(input) = from.cast::<ReplicatedInput>(op)
                && let Some(value) = self.known_value(input, function, map)
            {
                map.insert(input.output(from), value);
                continue;
            }
            let copy = function.at_end(block).import(from, op, map);
            if let Some(inputs) = &mut self.inputs
                && let Some(input) = function.cast::<ReplicatedInput>(copy)
                && let &[arg] = input.inputs(function)
                && function.func_arg_index(arg).is_some()
            {
                inputs.insert(arg, input.output(function));
            }
            for op in function.walk(copy).collect::<Vec<_>>() {
                function.remove_attr(op, STAGE);
                if function.has_attr(op, keys::REPLICATION_INFO) {
                    function.set_attr(op, keys::REPLICATION_INFO, &self.cluster);
                }
            }
        }
    }

    /// The value that `input` stands for, if the cluster has it already.
    fn known_value(
        &self,
        input: ReplicatedInput,
        function: &Body,
        map: &ValueMap,
    ) -> Option<Value> {
        if let (Some(inputs), &[arg]) = (&self.inputs, input.inputs(self.from))
            && let Some(&known) = inputs.get(&map.get(arg)?)
        {
            return Some(known);
        }
        let parts = input.inputs(self.from).iter().map(|&part| map.get(part));
        let output = function.defined_by::<ReplicatedOutput>(parts.clone().next()??)?;
        let is_whole = parts.eq(output.outputs(function).iter().copied().map(Some));
        is_whole.then(|| output.input(function))
    }
}
