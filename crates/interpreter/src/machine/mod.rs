//! Runs plans. Replicas, cores and hosts take turns on one thread: each runs until it must wait.
//!
//! Calls do not use the native stack. A running block is a [`Frame`], and a [`Then`] says what
//! its results are for. This file opens blocks and ends tasks. One file for each family of ops
//! builds on that, and `dispatch` on those.

mod call_modules;
mod collectives;
mod control;
mod dispatch;
mod executor;
mod frame;
mod locks;
mod programs;
mod task;
mod transfers;
mod waiting;

pub(crate) use task::Token;

use crate::embedded::Programs;
use crate::history::Time;
use crate::place::Site;
use crate::plan::{Plan, Planner};
use crate::state::State;
use crate::value::Value;
use atoll_ir_core::Result;
use frame::{Frame, Joins, Then};
use slotmap::SlotMap;
use std::cmp::Reverse;
use std::rc::Rc;
use task::{Context, FrameId, Task};
use waiting::{Channels, Launches, Locks, Meetings};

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
    joins: Joins<'m>,
    meetings: Meetings<'m>,
    launches: Launches<'m>,
    channels: Channels<'m>,
    locks: Locks<'m>,
    results: Option<(Vec<Token>, Time)>,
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
            locks: Locks::default(),
            results,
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
        for &(placement, op) in &plan.placements {
            let site = || Site::of(plan.scope.ir, op, context.place);
            self.state.trace.placements.entry(placement).or_insert_with(site);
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

    fn count_step(&mut self, task: &Task<'m>) -> Result {
        self.state.trace.ops += 1;
        if self.state.trace.ops <= self.rules.max_steps {
            return Ok(());
        }
        let error = task
            .error(format_args!("is past the limit of {} ops for one run", self.rules.max_steps));
        Err(error.help("if no loop is endless, raise --max-steps"))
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
}
