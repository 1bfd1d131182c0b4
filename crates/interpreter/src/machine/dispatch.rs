//! The main loop: starts each node that is ready, and passes on the results of each block that ends.

use super::Machine;
use super::frame::Then;
use super::task::{Context, FrameId, Task, Token};
use crate::call::Call;
use crate::history::Time;
use crate::ops::Leaf;
use crate::plan::{Action, Plan, Work};
use crate::value::Value;
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::types;
use atoll_ir_core::{Diagnostic, Result};
use std::cmp::Reverse;
use std::rc::Rc;

impl<'m> Machine<'_, 'm> {
    /// Runs `plan` after `start`, and returns its results and when it ended.
    pub(crate) fn run(
        mut self,
        plan: Rc<Plan<'m>>,
        args: Vec<Value>,
        start: Time,
    ) -> Result<(Vec<Token>, Time)> {
        let args = args.into_iter().map(|value| Token { value, time: start, origin: None });
        self.open(plan.clone(), args.collect(), Context::default(), start, Then::Stop);
        loop {
            while let Some(&id) = self.runnable.last() {
                match self.frames.get_mut(id).map(|frame| (frame.ready.pop(), frame.unfinished)) {
                    Some((Some(Reverse((_, node))), _)) => self.start(id, node)?,
                    Some((None, 0)) => self.close(id)?,
                    _ => drop(self.runnable.pop()),
                }
            }
            if let Some(results) = self.results {
                return Ok(results);
            }
            if !self.grant_lock()? && !self.feed_starving_queue()? {
                return Err(self.deadlock(&plan));
            }
        }
    }

    fn close(&mut self, id: FrameId) -> Result {
        let mut frame = self.frames.remove(id).expect("only a live frame is closed");
        let plan = frame.plan.clone();
        let mut results = Vec::from_iter(plan.results.iter().map(|&slot| frame.read(slot)));
        if let Then::Iterate(iteration) = frame.then {
            return self.iterate(iteration, results);
        }
        let awaited = plan.awaited.iter().map(|&slot| frame.slots[slot as usize].time);
        let end = self
            .state
            .trace
            .history
            .join(results.iter().map(|it| it.time).chain(awaited).chain([frame.start]));
        for result in &mut results {
            result.time = end;
        }
        match frame.then {
            Then::Stop => self.results = Some((results, end)),
            Then::Finish(task) => self.finish(&task, results, end)?,
            Then::Cross(task, callee) => {
                self.cross_back(&task, callee.func_results(), results, end)?
            }
            Then::Join(join, index) => self.join(join, index, results, end)?,
            Then::Decide(repeat) => self.decide(repeat, results, end)?,
            Then::Repeat(repeat) => self.test(repeat, results, end)?,
            Then::Distribute(launch) => self.distribute(launch, results, end)?,
            Then::Iterate(_) => {}
        }
        Ok(())
    }

    fn start(&mut self, id: FrameId, index: u32) -> Result {
        let frame = &mut self.frames[id];
        let plan = frame.plan.clone();
        let node = &plan.nodes[index as usize];
        let mut inputs = Vec::from_iter(node.inputs.iter().map(|&slot| frame.read(slot)));
        for &index in &node.broadcast {
            inputs[index as usize].value.broadcast();
        }
        let (mut is_dead, mut times) = (false, smallvec::SmallVec::<[Time; 8]>::new());
        for control in node.controls.iter().map(|&slot| frame.read(slot)) {
            is_dead |= control.value.is_dead();
            times.push(control.time);
        }
        match node.work {
            Work::Op(Action::Merge) => {
                let live = inputs.iter().find(|input| !input.value.is_dead());
                times.extend(live.map(|input| input.time));
                is_dead = live.is_none();
            }
            Work::Op(Action::Trigger) | Work::Loop(_) => is_dead = false,
            _ => {
                times.extend(inputs.iter().map(|input| input.time));
                is_dead |= inputs.iter().any(|input| input.value.is_dead());
            }
        }
        let history = &mut self.state.trace.history;
        let mut time = if times.is_empty() { frame.start } else { history.join(times) };
        // An op that may touch a resource is an event of its own.
        let is_pure = matches!(node.work, Work::Op(Action::Leaf(Leaf::Forward | Leaf::Kernel(_))));
        if !is_pure || inputs.iter().any(|input| matches!(input.value, Value::Ref(_))) {
            time = history.after(time);
        }
        let task =
            Task { frame: id, plan: plan.clone(), index, context: frame.context.of(node), time };
        self.count_step(&task)?;
        if is_dead {
            self.fill(&task, std::iter::repeat(Token { time, ..Token::default() }));
            return Ok(());
        }
        self.read_references(&task, &mut inputs)?;
        if let Work::Op(Action::Call(_) | Action::If | Action::Case | Action::While) = node.work {
            self.compare_core_copies(&task, &inputs);
        }
        match &node.work {
            Work::Loop(body) => self.start_loop(task, body, inputs),
            Work::Op(Action::Leaf(leaf) | Action::Apply(leaf, _)) => {
                self.compute(&task, *leaf, inputs)
            }
            Work::Op(Action::Mirror) => {
                let handles = [inputs[1].value.clone(), inputs[0].value.clone()];
                self.state.mirror(&handles).map_err(|error| task.failure(error))?;
                self.compute(&task, Leaf::Forward, inputs)
            }
            Work::Op(Action::Unpack) => {
                self.state.pack(&inputs[0].value);
                self.compute(&task, Leaf::Forward, inputs)
            }
            Work::Op(Action::Lock) => self.ask_for_lock(task, &inputs),
            Work::Op(Action::Trigger) => self.finish(&task, Vec::new(), time),
            Work::Op(Action::Switch) => self.switch(&task, inputs),
            Work::Op(Action::Merge) => self.merge(&task, inputs),
            Work::Op(Action::Regions(kind, captured)) => {
                self.run_regions(task, *kind, captured, inputs)
            }
            Work::Op(Action::Call(key)) => self.call(task, key, inputs),
            Work::Op(Action::CallModule) if self.rules.may_stand_in && !self.has_module(&task) => {
                self.compute(&task, Leaf::Missing, inputs)
            }
            Work::Op(Action::CallModule) => self.call_module(task, inputs),
            Work::Op(Action::CallBack) => self.call_back(task, inputs),
            Work::Op(action @ (Action::If | Action::Case)) => {
                self.branch(task, matches!(action, Action::If), inputs)
            }
            Work::Op(Action::While) => self.repeat_functions(task, inputs),
            Work::Op(Action::Compile) => self.compile(&task),
            Work::Op(Action::Execute) => self.execute(task, inputs),
            Work::Op(Action::Collective) => self.meet(task, inputs),
            Work::Op(Action::Transfer) => self.transfer(task, inputs),
        }
    }

    /// A TPU program takes the copies of a variable to be equal, also where only a branch that is
    /// not taken would use it.
    fn compare_core_copies(&mut self, task: &Task<'m>, inputs: &[Token]) {
        for input in inputs {
            if let Value::Partitioned(variable) = &input.value
                && variable.tiles.is_empty()
            {
                self.state.compare_copies(&variable.parts, &task.site());
            }
        }
    }

    fn compute(&mut self, task: &Task<'m>, leaf: Leaf, mut inputs: Vec<Token>) -> Result {
        let trace = &mut self.state.trace;
        if let Leaf::Forward = leaf {
            for input in &mut inputs {
                input.time = task.time;
            }
            return self.finish(task, inputs, task.time);
        }
        let time = task.time;
        let mut event = task.event(time, None);
        event.origin = trace.begin(&event.site, inputs.iter().map(|input| input.origin));
        let (origin, inputs) =
            (event.origin, inputs.into_iter().map(|input| input.value).collect());
        let (ir, op, place) = (task.ir(), task.op(), task.context.place);
        let (module, max_steps) = (task.plan.scope.module, self.rules.max_steps);
        let mut call = Call { module, max_steps, ir, op, inputs, place, event, state: self.state };
        let values =
            leaf.run(&mut call, self.rules.may_stand_in).map_err(|error| task.failure(error))?;
        for value in &values {
            self.state.log(origin, value).map_err(|error| task.failure(error))?;
        }
        self.finish(
            task,
            values.into_iter().map(|value| Token { value, time, origin }).collect(),
            time,
        )
    }

    /// Replaces each reference variable among `inputs` with its value, unless the op takes a reference.
    fn read_references(&mut self, task: &Task<'m>, inputs: &mut [Token]) -> Result {
        let (ir, op) = (task.ir(), task.op());
        for (index, input) in inputs.iter_mut().enumerate() {
            if !matches!(input.value, Value::Ref(_)) {
                continue;
            }
            let gives_reference =
                || ir.results(op).iter().any(|&result| types::is_ref(ir.ty(result)));
            let takes_reference = match task.node().work {
                Work::Loop(_) => true,
                Work::Op(Action::Regions(..)) => index >= ir.operands(op).len(),
                Work::Op(Action::Switch) => index == 0 && gives_reference(),
                Work::Op(Action::Leaf(Leaf::Forward) | Action::Merge) => {
                    gives_reference() || ir.results(op).is_empty()
                }
                _ => Signature::of(ir, op)
                    .and_then(|it| it.inputs().nth(index))
                    .is_some_and(|it| it.is_ref()),
            };
            if !takes_reference {
                *input = self.read_variable(task, input, None)?;
            }
        }
        Ok(())
    }

    fn deadlock(&self, plan: &Plan<'m>) -> Diagnostic {
        const SHOWN: usize = 8;
        let waits = Vec::from_iter(
            self.meetings
                .waits()
                .chain(self.launches.waits())
                .chain(self.channels.waits())
                .chain(self.locks.waits()),
        );
        let Some((first, reason)) = waits.first() else {
            return plan
                .scope
                .ir
                .error(plan.scope.ir.root(), "has a loop that waits for its own result");
        };
        let mut error = Diagnostic::error(first.loc.clone(), format!("deadlock: {first} {reason}"));
        for (site, reason) in waits.iter().take(SHOWN).skip(1) {
            error = error.note(&site.loc, format!("{site} {reason}"));
        }
        match waits.len().saturating_sub(SHOWN) {
            0 => error,
            more => error.help(format!("{more} more op(s) wait")),
        }
    }
}
