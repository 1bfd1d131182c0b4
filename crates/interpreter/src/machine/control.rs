//! Ops that run functions and regions: calls, branches, loops, and regions side by side.

use super::Machine;
use super::frame::{Join, JoinId, Repeat, Then};
use super::task::{Context, Task, Token};
use crate::history::Time;
use crate::plan::{MAX_REPLICAS, Plan, Regions};
use crate::trace::Branch;
use atoll_dialect_device::{Cluster, ClusterFunc, Replicate};
use atoll_dialect_tf::{Tf, keys};
use atoll_ir_core::{Attr, Op, Result, Value, View};
use std::rc::Rc;

impl<'m> Machine<'_, 'm> {
    pub(super) fn call(&mut self, task: Task<'m>, key: &str, mut inputs: Vec<Token>) -> Result {
        let (ir, op) = (task.ir(), task.op());
        match Tf::of(ir, op) {
            Some(Tf::RemoteCall) => drop(inputs.remove(0)),
            Some(Tf::TPUPartitionedCall) => drop(inputs.pop()),
            _ => {}
        }
        let plan = self.function(&task, ir.attr(op, key))?;
        let context = if ir.isa::<ClusterFunc>(op) { in_cluster(&task) } else { task.inner(0) };
        self.enter(&task, plan, inputs, context, task.time, Then::Finish(task.clone()))
    }

    /// Runs an `If` or a `Case` of functions.
    pub(super) fn branch(&mut self, task: Task<'m>, is_if: bool, mut inputs: Vec<Token>) -> Result {
        let (ir, op) = (task.ir(), task.op());
        let branches = if is_if {
            vec![ir.attr(op, keys::THEN_BRANCH), ir.attr(op, keys::ELSE_BRANCH)]
        } else {
            ir.array_attr(op, keys::BRANCHES).unwrap_or_default().iter().map(Some).collect()
        };
        if inputs.is_empty() || branches.is_empty() {
            return Err(task.error("needs a selector and a branch"));
        }
        let index = self.choose(&task, &inputs.remove(0), is_if, branches.len())?;
        self.cover(&task, op, index, branches.len(), is_if);
        let plan = self.function(&task, branches[index])?;
        self.enter(
            &task,
            plan,
            inputs,
            task.inner(index as u64),
            task.time,
            Then::Finish(task.clone()),
        )
    }

    pub(super) fn repeat_functions(&mut self, task: Task<'m>, inputs: Vec<Token>) -> Result {
        let condition = self.function(&task, task.ir().attr(task.op(), keys::COND))?;
        let body = self.function(&task, task.ir().attr(task.op(), keys::BODY))?;
        let (start, values, captured) = (task.time, Vec::new(), Vec::new());
        self.test(
            Box::new(Repeat { task, condition, body, values, captured, iteration: 0 }),
            inputs,
            start,
        )
    }

    pub(super) fn run_regions(
        &mut self,
        task: Task<'m>,
        kind: Regions,
        values: &[Value],
        mut inputs: Vec<Token>,
    ) -> Result {
        let (op, start, count) = (task.op(), task.time, task.ir().regions(task.op()).len());
        let captured = inputs.split_off(inputs.len() - values.len());
        match kind {
            Regions::Once | Regions::Cluster => {
                let context =
                    if let Regions::Cluster = kind { in_cluster(&task) } else { task.inner(0) };
                let plan = self.region(&task, 0, values)?;
                self.enter(&task, plan, captured, context, start, Then::Finish(task.clone()))
            }
            Regions::If | Regions::Case => {
                let is_if = matches!(kind, Regions::If);
                let index = self.choose(&task, &inputs[0], is_if, count)?;
                self.cover(&task, op, index, count, is_if);
                let (plan, context) =
                    (self.region(&task, index, values)?, task.inner(index as u64));
                self.enter(&task, plan, captured, context, start, Then::Finish(task.clone()))
            }
            Regions::While => {
                let (condition, body) =
                    (self.region(&task, 0, values)?, self.region(&task, 1, values)?);
                let repeat =
                    Repeat { task, condition, body, values: Vec::new(), captured, iteration: 0 };
                self.test(Box::new(repeat), inputs, start)
            }
            Regions::Parallel => {
                let join = self.fork(&task, count);
                for index in (0..count).rev() {
                    let (plan, context) =
                        (self.region(&task, index, values)?, task.inner(index as u64));
                    self.enter(
                        &task,
                        plan,
                        captured.clone(),
                        context,
                        start,
                        Then::Join(join, index),
                    )?;
                }
                Ok(())
            }
            Regions::Replicate => {
                let plan = self.region(&task, 0, values)?;
                self.replicate(&task, &plan, &inputs, &captured)
            }
        }
    }

    fn replicate(
        &mut self,
        task: &Task<'m>,
        plan: &Rc<Plan<'m>>,
        inputs: &[Token],
        captured: &[Token],
    ) -> Result {
        let ir = task.ir();
        let op = ir.cast::<Replicate>(task.op()).expect("only a replicate has this action");
        let (count, (replicated, packed)) = (op.n(ir), inputs.split_at(op.inputs(ir).0.len()));
        if count > MAX_REPLICAS {
            return Err(task.error(format_args!("can be run with at most {MAX_REPLICAS} replicas")));
        }
        let mirrored = ir.attr(op, keys::MIRRORED_VARIABLE_INDICES).and_then(Attr::to_ints);
        for copies in mirrored
            .into_iter()
            .flatten()
            .filter_map(|index| replicated.chunks(count).nth(index as usize))
        {
            let handles = Vec::from_iter(copies.iter().map(|copy| copy.value.clone()));
            self.state.mirror(&handles).map_err(|error| task.failure(error))?;
        }
        for input in packed {
            self.state.pack(&input.value);
        }
        // Until the cluster is compiled, the reads and writes lifted out of it are still its own.
        let (mut captured, mut cluster) = (captured.to_vec(), None);
        if count > 1 && (ir.contains(Cluster::DEF) || ir.contains(ClusterFunc::DEF)) {
            cluster = Some(task.path());
            for token in &mut captured {
                token.value.broadcast();
            }
        }
        let join = self.fork(task, count);
        for replica in (0..count).rev() {
            let own = replicated.iter().skip(replica).step_by(count);
            let args = own.chain(packed).chain(&captured).cloned().collect();
            let mut context =
                Context { replicate: (count as u32, op.devices(ir)), ..task.inner(0) };
            (context.place.replica, context.place.cluster) = (Some(replica as u32), cluster);
            self.enter(task, plan.clone(), args, context, task.time, Then::Join(join, replica))?;
        }
        Ok(())
    }

    fn fork(&mut self, task: &Task<'m>, count: usize) -> JoinId {
        self.joins.insert(Join {
            task: task.clone(),
            parts: vec![Vec::new(); count],
            ends: Vec::new(),
        })
    }

    /// Takes the results of one region or replica, and ends the op after the last.
    pub(super) fn join(
        &mut self,
        id: JoinId,
        index: usize,
        results: Vec<Token>,
        end: Time,
    ) -> Result {
        let join = &mut self.joins[id];
        join.parts[index] = results;
        join.ends.push(end);
        if join.ends.len() < join.parts.len() {
            return Ok(());
        }
        let Join { task, parts, ends } = self.joins.remove(id).expect("it was just used");
        let time = self.state.trace.history.join(ends);
        let mut results = if task.ir().isa::<Replicate>(task.op()) {
            (0..parts[0].len())
                .flat_map(|it| parts.iter().map(move |part| part[it].clone()))
                .collect()
        } else {
            parts.concat()
        };
        for result in &mut results {
            result.time = time;
        }
        self.finish(&task, results, time)
    }

    /// Asks a loop's condition about `values`.
    pub(super) fn test(
        &mut self,
        mut repeat: Box<Repeat<'m>>,
        values: Vec<Token>,
        start: Time,
    ) -> Result {
        let args = [&values[..], &repeat.captured].concat();
        repeat.values = values;
        let (task, plan) = (repeat.task.clone(), repeat.condition.clone());
        let context = task.inner(2 * repeat.iteration);
        self.enter(&task, plan, args, context, start, Then::Decide(repeat))
    }

    /// Runs a loop's body or ends the loop, as the `results` of its condition say.
    pub(super) fn decide(
        &mut self,
        mut repeat: Box<Repeat<'m>>,
        mut results: Vec<Token>,
        time: Time,
    ) -> Result {
        let task = repeat.task.clone();
        let verdict =
            results.first().ok_or_else(|| task.error("has a condition with no result"))?;
        let goes_on = self.choose(&task, verdict, true, 2)? == 0;
        if repeat.iteration == 0 {
            self.note_branch(&task, task.op(), 0, goes_on, || "the body".to_owned());
        }
        // A condition may pass on values of its own.
        let mut values = std::mem::take(&mut repeat.values);
        if results.len() > 1 {
            values = results.split_off(1);
        }
        if !goes_on {
            return self.finish(
                &task,
                values.into_iter().map(|it| Token { time, ..it }).collect(),
                time,
            );
        }
        values.extend_from_slice(&repeat.captured);
        let (plan, context) = (repeat.body.clone(), task.inner(2 * repeat.iteration + 1));
        repeat.iteration += 1;
        self.enter(&task, plan, values, context, time, Then::Repeat(repeat))
    }

    /// Which of `count` branches `selector` picks. A true condition picks the first, and an index
    /// that is out of range the last.
    pub(super) fn choose(
        &mut self,
        task: &Task<'m>,
        selector: &Token,
        is_condition: bool,
        count: usize,
    ) -> Result<usize> {
        self.state.trace.decisions.extend(selector.origin);
        let index = selector.value.tensor().and_then(|selector| {
            if is_condition {
                selector.to_bool().map(|holds| i64::from(!holds))
            } else {
                selector.to_int()
            }
        });
        let index =
            usize::try_from(index.map_err(|error| task.failure(error))?).unwrap_or(usize::MAX);
        Ok(if is_condition { index } else { index.min(count - 1) })
    }

    /// Records that `decider` took the branch `taken` of `count`.
    pub(super) fn cover(
        &mut self,
        task: &Task<'m>,
        decider: Op,
        taken: usize,
        count: usize,
        is_condition: bool,
    ) {
        for index in 0..count {
            self.note_branch(task, decider, index, index == taken, || {
                if is_condition {
                    format!("the {} branch", index == 0)
                } else {
                    format!("branch {index}")
                }
            });
        }
    }

    fn note_branch(
        &mut self,
        task: &Task<'m>,
        decider: Op,
        index: usize,
        is_taken: bool,
        name: impl Fn() -> String,
    ) {
        let key = (std::ptr::from_ref(task.ir()).addr(), decider, index);
        let branch = self.state.trace.coverage.entry(key).or_insert_with(|| {
            let site = crate::place::Site { replica: None, ..task.site() };
            Branch { description: format!("{} of {site}", name()), loc: site.loc, is_taken }
        });
        branch.is_taken |= is_taken;
    }

    fn function(&mut self, task: &Task<'m>, name: Option<&Attr>) -> Result<Rc<Plan<'m>>> {
        let callee = name.and_then(|name| task.plan.scope.callee(name));
        self.planner
            .function(callee.ok_or_else(|| task.error("names a function that the module lacks"))?)
    }

    fn region(
        &mut self,
        task: &Task<'m>,
        index: usize,
        captured: &[Value],
    ) -> Result<Rc<Plan<'m>>> {
        let ir = task.ir();
        let &[block] = ir.blocks(ir.regions(task.op())[index]) else {
            return Err(task.error("can be run only if each of its regions has one block"));
        };
        self.planner.block(task.plan.scope, block, captured)
    }
}

/// The context of the body of a cluster that is formed, and not yet compiled.
fn in_cluster<'m>(task: &Task<'m>) -> Context<'m> {
    let mut context = task.inner(0);
    context.is_in_tpu_cluster |= task.ir().has_attr(task.op(), keys::NUM_CORES_PER_REPLICA);
    if context.place.replicas == 0 {
        context.place.replicas = context.replicate.0.max(1);
        context.place.replica.get_or_insert(0);
    }
    context
}
