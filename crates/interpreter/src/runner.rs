//! Runs one goal of a program in a world: binds its arguments, and starts a machine.

use crate::goal::{Goal, initializers};
use crate::history::Time;
use crate::key::Key;
use crate::machine::{Machine, Rules, Token};
use crate::place::{Place, Site};
use crate::plan::{Device, Planner, Scope};
use crate::program::Program;
use crate::state::State;
use crate::trace::{Detail, Event};
use crate::value::Value;
use crate::world::{Role, World};
use atoll_dialect_executor::Graph;
use atoll_dialect_tf::saved_model::{self, Asset, GlobalTensor};
use atoll_dialect_tf::{kernel, keys, types};
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{Attr, Diagnostic, Result};
use atoll_kernels::Tensor;

/// On an argument, that it is a packed variable.
const COMPOSITE_DEVICE: &str = "tf._composite_device";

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
        Runner {
            program,
            planner: Planner::new(program.module, program.lacks_control_edges),
            rules,
        }
    }

    pub(crate) fn run(&mut self, goal: &Goal<'p>, world: World, detail: Detail) -> Run {
        let mut state = State::new(world, detail);
        let results =
            self.load(&mut state).and_then(|loaded| Ok(self.call(goal, &mut state, loaded)?.0));
        Run { state, results }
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
        let mut aliases = HashMap::new();
        let mut args = Vec::with_capacity(goal.args.len());
        for (index, (name, &ty)) in goal.args.iter().zip(ir.func_inputs()).enumerate() {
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
                resource.is_packed = ir.arg_attr(index, COMPOSITE_DEVICE).is_some()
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
                state.world.array(name, Some(ty), Role::Input)?.into()
            });
        }
        Ok(args)
    }
}
