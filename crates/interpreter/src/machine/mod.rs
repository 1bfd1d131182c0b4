//! Runs plans. Replicas, cores and hosts take turns on one thread: each runs until it must wait.
//!
//! Calls do not use the native stack. A running block is a [`Frame`], and a [`Then`] says what
//! its results are for.

mod collectives;
mod control;
mod executor;
mod programs;
mod task;
mod transfers;

pub(crate) use task::Token;

use crate::call::Call;
use crate::embedded::Programs;
use crate::history::Time;
use crate::ops::Leaf;
use crate::place::Site;
use crate::plan::{Action, Plan, Planner, Work};
use crate::state::State;
use crate::value::Value;
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::types;
use atoll_ir_core::{Diagnostic, Result};
use slotmap::SlotMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;
use task::{Context, FrameId, Task};

/// How deep calls and regions may nest while a program runs.
const MAX_DEPTH: usize = 10_000;

#[derive(Clone, Copy)]
pub(crate) struct Rules {
    /// Whether an op without a kernel gets a stand-in.
    pub(crate) may_stand_in: bool,
    pub(crate) max_steps: u64,
}

pub(crate) struct Machine<'a, 'm> {
    planner: &'a mut Planner<'m>,
    programs: &'m Programs,
    state: &'a mut State,
    rules: Rules,
    frames: SlotMap<FrameId, Frame<'m>>,
    /// The frames that may be able to go on. The last has the turn.
    runnable: Vec<FrameId>,
    joins: control::Joins<'m>,
    meetings: collectives::Meetings<'m>,
    launches: programs::Launches<'m>,
    channels: transfers::Channels<'m>,
    results: Option<(Vec<Token>, Time)>,
}

struct Frame<'m> {
    plan: Rc<Plan<'m>>,
    context: Context<'m>,
    start: Time,
    slots: Vec<Token>,
    reads_left: Vec<u32>,
    /// For each node, how many of its inputs are missing.
    missing: Vec<u32>,
    ready: BinaryHeap<Reverse<((u32, u32), u32)>>,
    unfinished: usize,
    then: Then<'m>,
}

/// What happens with the results of a frame.
enum Then<'m> {
    Stop,
    /// They are those of this task.
    Finish(Task<'m>),
    /// They are one region's or one replica's share of a task's.
    Join(control::JoinId, usize),
    Decide(Box<control::Repeat<'m>>),
    Repeat(Box<control::Repeat<'m>>),
    Iterate(Box<executor::Iteration<'m>>),
    /// They go to the cores that run a compiled program.
    Distribute(programs::Launch<'m>),
}

impl<'a, 'm> Machine<'a, 'm> {
    pub(crate) fn new(
        planner: &'a mut Planner<'m>,
        programs: &'m Programs,
        state: &'a mut State,
        rules: Rules,
    ) -> Self {
        let (frames, runnable, joins, meetings, launches, channels, results) = Default::default();
        Machine {
            planner,
            programs,
            state,
            rules,
            frames,
            runnable,
            joins,
            meetings,
            launches,
            channels,
            results,
        }
    }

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
            if !self.feed_starving_queue()? {
                return Err(self.deadlock(&plan));
            }
        }
    }

    /// Starts a block for `task`. None of its ops runs before `start`.
    fn enter(
        &mut self,
        task: &Task<'m>,
        plan: Rc<Plan<'m>>,
        mut args: Vec<Token>,
        context: Context<'m>,
        start: Time,
        then: Then<'m>,
    ) -> Result {
        if args.len() != plan.args {
            return Err(task.error(format_args!(
                "passes {} value(s) to code that takes {}",
                args.len(),
                plan.args
            )));
        }
        if context.depth > MAX_DEPTH {
            return Err(task.error(format_args!("is more than {MAX_DEPTH} calls deep")));
        }
        self.count_step(task)?;
        for arg in &mut args {
            arg.time = start;
        }
        self.open(plan, args, context, start, then);
        Ok(())
    }

    fn open(
        &mut self,
        plan: Rc<Plan<'m>>,
        mut slots: Vec<Token>,
        context: Context<'m>,
        start: Time,
        then: Then<'m>,
    ) {
        for &(replica, core, tpu, op) in &plan.placements {
            let site = || Site::of(plan.scope.ir, op, context.place);
            self.state.trace.placements.entry((replica, core, tpu)).or_insert_with(site);
        }
        slots.resize(plan.reads.len(), Token::default());
        let nodes = plan.nodes.iter().zip(0..);
        let ready = nodes
            .filter(|(node, _)| node.predecessors == 0)
            .map(|(node, index)| Reverse((node.rank, index)));
        let frame = Frame {
            context,
            start,
            slots,
            reads_left: plan.reads.clone(),
            missing: plan.nodes.iter().map(|node| node.predecessors).collect(),
            ready: ready.collect(),
            unfinished: plan.nodes.len(),
            then,
            plan,
        };
        self.runnable.push(self.frames.insert(frame));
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
        match &node.work {
            Work::Loop(body) => self.start_loop(task, body, inputs),
            Work::Op(Action::Leaf(leaf)) => self.compute(&task, *leaf, inputs),
            Work::Op(Action::Mirror) => {
                let handles = [inputs[1].value.clone(), inputs[0].value.clone()];
                self.state.mirror(&handles).map_err(|error| task.failure(error))?;
                self.compute(&task, Leaf::Forward, inputs)
            }
            Work::Op(Action::Trigger) => self.finish(&task, Vec::new(), time),
            Work::Op(Action::Switch) => self.switch(&task, inputs),
            Work::Op(Action::Merge) => self.merge(&task, inputs),
            Work::Op(Action::Regions(kind, captured)) => {
                self.run_regions(task, *kind, captured, inputs)
            }
            Work::Op(Action::Call(key)) => self.call(task, key, inputs),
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

    fn count_step(&mut self, task: &Task<'m>) -> Result {
        self.state.trace.ops += 1;
        if self.state.trace.ops <= self.rules.max_steps {
            return Ok(());
        }
        let error = task
            .error(format_args!("is past the limit of {} ops for one run", self.rules.max_steps));
        Err(error.help("if no loop is endless, raise --max-steps"))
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
        let mut call = Call { ir, op, inputs, place, event, state: self.state };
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

    /// Reads a variable for an op that is no leaf.
    fn read_variable(
        &mut self,
        task: &Task<'m>,
        handle: &Token,
        hint: Option<atoll_ir_core::Type>,
    ) -> Result<Token> {
        let mut event = task.event(task.time, None);
        event.origin = self.state.trace.begin(&event.site, [handle.origin].into_iter());
        let value = self.state.read(&handle.value, hint, task.context.place, &event);
        let value = value.map_err(|error| task.failure(error))?;
        self.state.log(event.origin, &value).map_err(|error| task.failure(error))?;
        Ok(Token { value, time: task.time, origin: event.origin })
    }

    /// Ends `task` at `time`, with the first of `results`.
    fn finish(&mut self, task: &Task<'m>, mut results: Vec<Token>, time: Time) -> Result {
        let wanted = task.node().outputs as usize;
        if results.len() < wanted {
            return Err(
                task.error(format_args!("has {wanted} result(s), but computes {}", results.len()))
            );
        }
        results.truncate(wanted);
        self.fill(
            task,
            results.into_iter().chain([Token { value: Value::Done, time, origin: None }]),
        );
        Ok(())
    }

    /// Fills the slots of `task`, its control edge last, and wakes the nodes that have waited for them.
    fn fill(&mut self, task: &Task<'m>, tokens: impl Iterator<Item = Token>) {
        let (frame, node) = (&mut self.frames[task.frame], task.node());
        for (slot, token) in
            (node.first_output as usize..=(node.first_output + node.outputs) as usize).zip(tokens)
        {
            if frame.reads_left[slot] > 0 {
                frame.slots[slot] = token;
            }
        }
        for &successor in &node.successors {
            frame.missing[successor as usize] -= 1;
            if frame.missing[successor as usize] == 0 {
                frame.ready.push(Reverse((task.plan.nodes[successor as usize].rank, successor)));
            }
        }
        frame.unfinished -= 1;
        if self.runnable.last() != Some(&task.frame) {
            self.runnable.push(task.frame);
        }
    }

    fn deadlock(&self, plan: &Plan<'m>) -> Diagnostic {
        const SHOWN: usize = 8;
        let waits = Vec::from_iter(
            self.meetings.waits().chain(self.launches.waits()).chain(self.channels.waits()),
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

impl Frame<'_> {
    /// The token in `slot`. The last reader takes it, so that tensors are freed early.
    fn read(&mut self, slot: u32) -> Token {
        let slot = slot as usize;
        self.reads_left[slot] -= 1;
        if self.reads_left[slot] == 0 {
            std::mem::take(&mut self.slots[slot])
        } else {
            self.slots[slot].clone()
        }
    }
}
