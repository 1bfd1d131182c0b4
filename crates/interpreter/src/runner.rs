//! Runs one goal of a program in a world: binds its arguments, and starts a machine.

use crate::goal::{Goal, initializers};
use crate::history::Time;
use crate::hlo_arguments;
use crate::key::Key;
use crate::machine::{Machine, Rules, Token};
use crate::memory::Memory;
use crate::options::Options;
use crate::place::{Place, Site};
use crate::plan::{Device, Planner, Scope};
use crate::program::Program;
use crate::state::State;
use crate::trace::{Detail, Event};
use crate::value::Value;
use crate::world::{Recipe, World};
use atoll_dialect_executor::Graph;
use atoll_dialect_tf::saved_model::{self, Asset, GlobalTensor};
use atoll_dialect_tf::{kernel, keys, types};
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{Attr, Diagnostic, Result};
use atoll_kernels::Tensor;

/// On an argument, that it is a packed variable.
const COMPOSITE_DEVICE: &str = "tf._composite_device";

/// A loop may never end on made-up values, so a rehearsal is cut short.
const MAX_REHEARSED_STEPS: u64 = 1_000_000;

/// Keeps the plans of a program from one run to the next.
pub(crate) struct Runner<'p> {
    pub(crate) program: &'p Program<'p>,
    planner: Planner<'p>,
    rules: Rules,
}

/// A run that has ended, well or not.
pub(crate) struct Run {
    pub(crate) state: State,
    pub(crate) results: Result<Vec<Token>>,
}

impl<'p> Runner<'p> {
    pub(crate) fn new(program: &'p Program<'p>, rules: Rules) -> Runner<'p> {
        Runner { program, planner: Planner::new(program), rules }
    }

    pub(crate) fn run(&mut self, goal: &Goal<'p>, world: World, detail: Detail) -> Run {
        let mut state = State::new(world, detail);
        let results =
            self.load(&mut state).and_then(|loaded| Ok(self.call(goal, &mut state, loaded)?.0));
        Run { state, results }
    }

    /// Runs `goal` with samples for its large tensors, and fails if the tensors themselves would
    /// not fit in memory. If it needed no sample, that is the real run, and is returned.
    pub(crate) fn rehearse(
        &mut self,
        goal: &Goal<'p>,
        options: &Options,
        recipe: Recipe,
    ) -> Result<Option<Run>> {
        let Some(limit) = options.max_memory else { return Ok(None) };
        let mut world =
            World::new(options, Recipe { is_sampled: true, samples_given: true, ..recipe });
        world.memory = Some(Memory::new(limit));
        let max_steps = self.rules.max_steps;
        self.rules.max_steps = max_steps.min(MAX_REHEARSED_STEPS);
        let run = self.run(goal, world, Detail::Outcome);
        self.rules.max_steps = max_steps;
        let world = &run.state.world;
        match run.results {
            Err(error) if world.memory.as_ref().is_some_and(Memory::is_full) => {
                Err(error.help("use a smaller batch or fewer replicas; `check` without --exact needs little memory"))
            }
            Ok(_) if !world.has_samples => Ok(Some(run)),
            _ => Ok(None),
        }
    }

    /// Runs a saved model's initializers, and returns when they end.
    fn load(&mut self, state: &mut State) -> Result<Time> {
        let mut time = Time::default();
        for initializer in initializers(self.program.module) {
            time = self.call(&initializer, state, time)?.1;
        }
        Ok(time)
    }

    fn call(
        &mut self,
        goal: &Goal<'p>,
        state: &mut State,
        start: Time,
    ) -> Result<(Vec<Token>, Time)> {
        let (ir, scope) = (goal.ir, Scope { module: self.program.module, ir: goal.ir });
        let plan = match (&goal.fetched, Graph::of_function(ir)) {
            (Some(fetched), Some(graph)) => {
                self.planner.graph(scope, graph, ir.func_args().to_vec(), fetched)?
            }
            _ => self.planner.function(scope)?,
        };
        let failure =
            |error| Diagnostic::error(ir.loc(ir.root()).clone(), format!("the program {error}"));
        let args = self.arguments(goal, state).map_err(failure)?;
        let machine = Machine::new(&mut self.planner, &self.program.embedded, state, self.rules);
        let (mut results, end) = machine.run(plan, args, start)?;
        for (result, name) in results.iter_mut().zip(&goal.results) {
            if let Value::Ref(_) = result.value {
                let site = Site::of(ir, ir.root(), Place::default());
                let origin = state.trace.begin(&site, std::iter::empty());
                let event = Event { site, time: state.trace.history.after(end), origin };
                result.value =
                    state.read(&result.value, None, Place::default(), &event).map_err(failure)?;
                result.origin = origin;
            }
            if result.value.is_dead() && !self.rules.may_stand_in && goal.fetched.is_none() {
                return Err(failure(atoll_kernels::Error::new(format!(
                    "takes `{name}` from a branch that was not taken"
                ))));
            }
        }
        Ok((results, end))
    }

    fn arguments(&self, goal: &Goal<'p>, state: &mut State) -> atoll_kernels::Result<Vec<Value>> {
        let (ir, top) = (goal.ir, self.program.module.top());
        let inputs = hlo_arguments::types(goal, self.program.module, &mut state.world);
        let mut aliases = HashMap::new();
        let mut args = Vec::with_capacity(goal.args.len());
        for (index, (name, ty)) in goal.args.iter().zip(inputs).enumerate() {
            let global = saved_model::bound_input(ir, index)
                .and_then(|it| self.program.module.lookup_op(it));
            if let Some(asset) = global.and_then(|op| top.cast::<Asset>(op)) {
                state.world.suggest(name, Tensor::string(asset.filename(top).to_vec()));
            }
            if let Some(stored) =
                global.and_then(|op| top.cast::<GlobalTensor>(op)?.value(top)?.as_dense())
            {
                state.world.suggest(name, kernel::to_tensor(stored)?);
            }
            args.push(if types::is_resource(ty) {
                let number =
                    ir.arg_attr(index, keys::RESOURCE_ARG_UNIQUE_ID).and_then(Attr::as_int);
                let name = number.map_or(name, |number| *aliases.entry(number).or_insert(name));
                let id = state.shared(name, types::subtypes(ty).first().copied());
                let device =
                    ir.arg_attr(index, keys::ARG_DEVICE).and_then(Attr::as_str).unwrap_or_default();
                let resource = &mut state.resources[id.0];
                resource.is_packed |= ir.arg_attr(index, COMPOSITE_DEVICE).is_some()
                    || device.contains(":COMPOSITE:");
                if let Some(Device::Tpu(tpu)) = Device::parse(device) {
                    resource.tpu = Some(tpu);
                }
                Value::Handle(id)
            } else if types::is_ref(ty) {
                Value::Ref(state.shared(name, Some(types::drop_ref(ty))))
            } else if types::is_variant(ty) {
                Value::Opaque(Key::of(name))
            } else {
                hlo_arguments::value(name, ty, &mut state.world)?
            });
        }
        Ok(args)
    }
}
