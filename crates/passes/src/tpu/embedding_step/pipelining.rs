//! Overlaps the stages of three successive steps, so that SparseCores and TensorCores are both busy.
//!
//! ```text
//!                                          forward(0); core(0); forward(1)
//! while { forward(i); core(i);        =>   while { backward(i-2); core(i-1); forward(i) }
//!         backward(i) }                    backward(n-2); core(n-1); backward(n-1)
//! ```
//!
//! The loop must run at least twice, which the result asserts. A module that writes summaries is
//! left for sequencing, as they would be written for the wrong step.

use super::stages::{Copier, Stage, divide};
use super::{Kind, Step, finish_function, new_function};
use crate::prelude::*;
use atoll_dialect_tf::ops::{
    Assert, Cast, Const, StatefulPartitionedCall, While, WithAttrs, WriteSummary,
};

/// `--tf-embedding-pipelining`.
pub static EMBEDDING_PIPELINING: Pass = Pass::per_module(
    "tf-embedding-pipelining",
    "Overlaps the embedding lookups, dense computation and embedding updates of successive training steps.",
    run,
);

/// What the runtime reports for too short a loop. It is data in the result, so it is TensorFlow's.
const TOO_FEW_STEPS: &str = "Auto-pipelining requires at least two steps.";

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    if module.contains(WriteSummary::DEF) {
        return Ok(());
    }
    let Some(step) = Step::find(module)? else { return Ok(()) };
    let (caller, while_op) = step.find_loop(module)?;
    if caller == step.func {
        return Err(module[caller].error(while_op, "is a loop over the function that holds it"));
    }
    let stages = divide(&mut module[step.func], &step)?;
    let producers = producers(&module[step.func], &step, &stages)?;
    let body = module.remove(step.func);
    module.with_body(caller, |ir, module| {
        let cond = while_op.cond(ir).cloned().unwrap_or(Attr::Unit);
        let host = host_function(module, &body, &step, &stages[Kind::Host as usize]);
        let pipeline = Pipeline { body: &body, step: &step, stages, producers, cond, host };
        pipeline.replace_loop(ir, while_op, module);
    });
    Ok(())
}

/// For each loop variable, the stage that computes its next value, or `None` if it never changes.
fn producers(ir: &Body, step: &Step, stages: &[Stage; 4]) -> Result<Vec<Option<Kind>>> {
    let outputs =
        |kind: Kind| stages[kind as usize].outputs.iter().map(move |&value| (value, kind));
    let stage_of: HashMap<Value, Kind> = outputs(Kind::Host).chain(outputs(Kind::Core)).collect();
    let mut taken = stages[1..].iter().flat_map(|stage| &stage.inputs);
    if let Some(&value) = taken.find(|&value| stage_of.get(value) == Some(&Kind::Host)) {
        let message =
            "this host value feeds only the embedding updates, so the step cannot be pipelined";
        return Err(Diagnostic::error(ir.value_loc(value).clone(), message));
    }
    let end = ir.block_terminator(step.block);
    let mut producers = Vec::new();
    for (index, &value) in ir.operands(end).iter().enumerate() {
        let producer = stage_of.get(&value).copied();
        if producer.is_none() && ir.func_arg_index(value) != Some(index) {
            let message = format!(
                "returns value {index} from neither the host nor the dense computation, \
                 so the step cannot be pipelined"
            );
            return Err(ir.error(end, message));
        }
        producers.push(producer);
    }
    Ok(producers)
}

fn host_function(module: &mut Module, body: &Body, step: &Step, stage: &Stage) -> Attr {
    let inputs: Vec<Value> = stage.inputs.iter().copied().collect();
    let mut function = new_function("non_tpu", &body.types(&inputs), body.loc(body.root()));
    let mut map = ValueMap::new();
    map.insert_all(&inputs, function.func_args());
    Copier::new(body, step, "").copy(stage, &mut function, &mut map);
    finish_function(module, function, &mapped(&map, &stage.outputs))
}

fn mapped<'a>(map: &ValueMap, values: impl IntoIterator<Item = &'a Value>) -> Vec<Value> {
    values.into_iter().map(|&value| map.get_or_same(value)).collect()
}

struct Pipeline<'a> {
    body: &'a Body,
    step: &'a Step,
    stages: [Stage; 4],
    producers: Vec<Option<Kind>>,
    cond: Attr,
    host: Attr,
}

/// What passes from one iteration of the new loop to the next. Index 0 is the oldest step in flight.
#[derive(Clone)]
struct State {
    variables: [Vec<Value>; 3],
    forward: [Vec<Value>; 2],
    core: Vec<Value>,
    conditions: [Value; 3],
}

impl State {
    fn values(&mut self) -> impl Iterator<Item = &mut Value> {
        let lists = self.variables.iter_mut().chain(&mut self.forward).chain([&mut self.core]);
        lists.flatten().chain(&mut self.conditions)
    }
}

impl Pipeline<'_> {
    fn replace_loop(&self, ir: &mut Body, old: While, module: &mut Module) {
        let (first, result_types) = (old.inputs(ir).to_vec(), ir.result_types(old));
        let parallel_iterations = old.parallel_iterations(ir);
        let b = &mut ir.before(old);
        let mut start = self.prologue(b, module, first);

        // A value that stays the same in every iteration is carried once, as is one that a step's
        // core stage gives both to the next step and to its own backward stage.
        let (slots, operands) = self.slots(&mut start);
        let types = b.types(&operands);
        let read = |values: &[Value]| {
            let mut state = start.clone();
            for (value, &slot) in state.values().zip(&slots) {
                *value = values[slot];
            }
            state
        };
        let cond = new_function("new_while_cond", &types, b.location());
        let more = read(cond.func_args()).conditions[2];
        let cond = finish_function(module, cond, &[more]);
        let mut body = new_function("new_while_body", &types, b.location());
        let (state, mut next) = (read(body.func_args()), body.func_args().to_vec());
        for (value, &slot) in self.kernel(&mut body, state).values().zip(&slots) {
            next[slot] = *value;
        }
        let (body, is_stateless) = (finish_function(module, body, &next), false);
        let new = While::build(b, &operands, &types, cond, body, is_stateless)
            .set_parallel_iterations(b, parallel_iterations)
            .with_attr(b, keys::DEVICE, "")
            .with_attr(b, keys::LOWER_USING_SWITCH_MERGE, true);

        let state = read(new.outputs(b));
        let mut results = self.epilogue(b, module, state);
        for (value, &ty) in results.iter_mut().zip(&result_types) {
            if b.ty(*value) != ty {
                *value = Cast::build(b, *value, ty);
            }
        }
        ir.replace_op(old, &results);
    }

    /// Runs what comes before the first iteration.
    fn prologue(&self, b: &mut Builder<'_>, module: &mut Module, first: Vec<Value>) -> State {
        let is_first = self.condition(b, &first);
        let mut second = self.run_host(b, &first);
        assert_enough_steps(b, is_first, "[StartStep0] ");
        let mut forward =
            self.call(b, module, "start_step_0", &[Kind::Forward, Kind::Core], &first);
        let core = forward.split_off(self.stage(Kind::Forward).outputs.len());
        self.update(&mut second, Kind::Core, &core);
        let is_second = self.condition(b, &second);
        let third = self.run_host(b, &second);
        assert_enough_steps(b, is_second, "[StartStep1] ");
        let forward = [forward, self.call(b, module, "start_step_1", &[Kind::Forward], &second)];
        let conditions = [is_first, is_second, self.condition(b, &third)];
        State { variables: [first, second, third], forward, core, conditions }
    }

    /// Fills `function` with one iteration of the new loop.
    fn kernel(&self, function: &mut Body, state: State) -> State {
        let State { variables: [first, second, mut third], forward, core, conditions } = state;
        let mut copier =
            Copier::new(self.body, self.step, "new_while_body_repl_info").merging_inputs();
        let known = [&first[..], &forward[0], &core].concat();
        self.copy(&mut copier, function, &[Kind::Backward], &known);
        let core =
            self.copy(&mut copier, function, &[Kind::Core], &[&second[..], &forward[1]].concat());
        self.update(&mut third, Kind::Core, &core);
        let block = function.body(function.root());
        let fourth = self.run_host(&mut function.at_end(block), &third);
        let newest = self.copy(&mut copier, function, &[Kind::Forward], &third);
        let conditions =
            [conditions[1], conditions[2], self.condition(&mut function.at_end(block), &fourth)];
        let [_, older] = forward;
        State { variables: [second, third, fourth], forward: [older, newest], core, conditions }
    }

    /// Finishes the two steps in flight, and gives the loop's results.
    fn epilogue(&self, b: &mut Builder<'_>, module: &mut Module, state: State) -> Vec<Value> {
        let State { variables: [first, second, mut results], forward, core, conditions } = state;
        assert_enough_steps(b, conditions[0], "[FinishStepNm2] ");
        let known = [&first[..], &forward[0], &core].concat();
        self.call(b, module, "finish_step_nm2", &[Kind::Backward], &known);
        assert_enough_steps(b, conditions[1], "");
        let known = [&second[..], &forward[1]].concat();
        let core = self.call(b, module, "finish_step_nm1", &[Kind::Core, Kind::Backward], &known);
        self.update(&mut results, Kind::Core, &core);
        results
    }

    /// The place among the new loop's operands of each value of `state`, and those operands.
    fn slots(&self, state: &mut State) -> (Vec<usize>, Vec<Value>) {
        // Equal values share a place only where they stay equal in later iterations.
        let count = self.producers.len();
        let role = |index: usize| match (index < 3 * count).then(|| self.producers[index % count]) {
            Some(None) => usize::MAX,
            Some(Some(Kind::Core)) if index >= count => usize::MAX - 1,
            _ => index,
        };
        let core_start = 3 * count + 2 * state.forward[0].len();
        let core = core_start..core_start + state.core.len();
        let mut places = IndexSet::default();
        let place = |(index, value): (usize, &mut Value)| {
            let role = if core.contains(&index) { usize::MAX - 1 } else { role(index) };
            places.insert_full((*value, role)).0
        };
        let slots = state.values().enumerate().map(place).collect();
        (slots, places.into_iter().map(|(value, _)| value).collect())
    }

    fn stage(&self, kind: Kind) -> &Stage {
        &self.stages[kind as usize]
    }

    /// Copies stages of one step, given its loop variables and then the outputs of its earlier
    /// stages. Returns the outputs of those copied.
    fn copy(
        &self,
        copier: &mut Copier<'_>,
        function: &mut Body,
        kinds: &[Kind],
        known: &[Value],
    ) -> Vec<Value> {
        let outputs = |kind| &self.stage(kind).outputs;
        let originals =
            self.body.func_args().iter().chain(outputs(Kind::Forward)).chain(outputs(Kind::Core));
        let mut map = ValueMap::new();
        for (&original, &value) in originals.zip(known) {
            map.insert(original, value);
        }
        for &kind in kinds {
            copier.copy(self.stage(kind), function, &mut map);
        }
        mapped(&map, kinds.iter().flat_map(|&kind| outputs(kind)))
    }

    /// Like [`Self::copy`], but through a new function.
    fn call(
        &self,
        b: &mut Builder<'_>,
        module: &mut Module,
        name: &str,
        kinds: &[Kind],
        known: &[Value],
    ) -> Vec<Value> {
        let mut function = new_function(name, &b.types(known), b.location());
        let mut copier =
            Copier::new(self.body, self.step, format!("{name}_repl_info")).merging_inputs();
        let args = function.func_args().to_vec();
        let outputs = self.copy(&mut copier, &mut function, kinds, &args);
        let types = function.types(&outputs);
        call(b, finish_function(module, function, &outputs), known, &types)
    }

    /// The loop variables after the host's part of a step.
    fn run_host(&self, b: &mut Builder<'_>, variables: &[Value]) -> Vec<Value> {
        let stage = self.stage(Kind::Host);
        let indices = stage.inputs.iter().filter_map(|&input| self.body.func_arg_index(input));
        let args: Vec<Value> = indices.map(|index| variables[index]).collect();
        let outputs = call(b, self.host.clone(), &args, &self.body.types(&stage.outputs));
        let mut next = variables.to_vec();
        self.update(&mut next, Kind::Host, &outputs);
        next
    }

    /// Sets the loop variables that the stage `kind` computes.
    fn update(&self, variables: &mut [Value], kind: Kind, outputs: &[Value]) {
        let mut map = ValueMap::new();
        map.insert_all(&self.stage(kind).outputs, outputs);
        let returned = self.body.operands(self.body.block_terminator(self.step.block));
        for (variable, &value) in variables.iter_mut().zip(returned) {
            *variable = map.get(value).unwrap_or(*variable);
        }
    }

    fn condition(&self, b: &mut Builder<'_>, variables: &[Value]) -> Value {
        call(b, self.cond.clone(), variables, &[Type::scalar(Type::I1)])[0]
    }
}

fn call(b: &mut Builder<'_>, callee: Attr, args: &[Value], types: &[Type]) -> Vec<Value> {
    let call = StatefulPartitionedCall::build(b, callee, args, types);
    b.results(call).to_vec()
}

fn assert_enough_steps(b: &mut Builder<'_>, condition: Value, place: &str) {
    let text = Bytes::from(format!("{place}{TOO_FEW_STEPS}"));
    let text = Const::build(b, Dense::from_strings(Type::tensor(&[1], types::string()), [text]));
    Assert::build(b, condition, &[text]).set_summarize(b, 3);
}
