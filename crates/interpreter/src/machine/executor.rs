//! The control flow of TensorFlow 1: `Switch`, `Merge` and frames.

use super::Machine;
use super::frame::{Iteration, Then};
use super::task::{Task, Token};
use crate::plan::Loop;
use crate::value::Value;
use atoll_ir_core::Result;
use atoll_kernels::{DType, Tensor};
use std::rc::Rc;

impl<'m> Machine<'_, 'm> {
    pub(super) fn switch(&mut self, task: &Task<'m>, inputs: Vec<Token>) -> Result {
        let ([data, predicate], count @ 1..) = (&inputs[..], task.node().outputs as usize) else {
            return Err(task.error("needs data, a predicate and an output"));
        };
        let is_boolean = predicate.value.array().is_ok_and(|array| array.dtype() == DType::Bool);
        let index = self.choose(task, predicate, is_boolean, count)?;
        // A condition has a switch for each value that it uses, and is reported once.
        let (ir, op) = (task.ir(), task.op());
        let decider = ir.defining_op(ir.operand(op, 1)).unwrap_or(op);
        self.cover(task, decider, index, count, is_boolean);
        let taken = if is_boolean { 1 - index } else { index };
        let dead = Token { time: task.time, ..Token::default() };
        let mut results = vec![dead; count.max(2)];
        results[taken] = Token { time: task.time, ..data.clone() };
        self.finish(task, results, task.time)
    }

    pub(super) fn merge(&mut self, task: &Task<'m>, inputs: Vec<Token>) -> Result {
        let mut live = inputs.into_iter().zip(0_i32..).filter(|(input, _)| !input.value.is_dead());
        let (input, index) = live.next().expect("a merge with no live input is dead");
        let index = Token { value: Tensor::scalar(index).into(), time: task.time, origin: None };
        self.finish(task, vec![Token { time: task.time, ..input }, index], task.time)
    }

    pub(super) fn start_loop(
        &mut self,
        task: Task<'m>,
        body: &Rc<Loop<'m>>,
        inputs: Vec<Token>,
    ) -> Result {
        let dead = Token { time: task.time, ..Token::default() };
        let carried = vec![dead.clone(); body.iteration.results.len() - body.exits];
        let exits = vec![dead; body.exits];
        self.run_iteration(
            Box::new(Iteration { task, body: body.clone(), inputs, exits, number: 0 }),
            carried,
        )
    }

    /// Goes on after an iteration that gave `results`.
    pub(super) fn iterate(
        &mut self,
        mut state: Box<Iteration<'m>>,
        mut results: Vec<Token>,
    ) -> Result {
        let carried = results.split_off(state.body.exits);
        for (exit, result) in state.exits.iter_mut().zip(results) {
            if !result.value.is_dead() {
                *exit = result;
            }
        }
        if carried.iter().any(|token| !token.value.is_dead()) {
            state.number += 1;
            return self.run_iteration(state, carried);
        }
        let outputs = state.exits.into_iter().flat_map(with_control).collect();
        self.finish(&state.task, outputs, state.task.time)
    }

    /// Each value keeps its own time, since the iterations of such a loop may overlap.
    fn run_iteration(&mut self, mut state: Box<Iteration<'m>>, carried: Vec<Token>) -> Result {
        self.count_step(&state.task)?;
        let mut args = Vec::with_capacity(state.body.iteration.args);
        for (input, &is_constant) in state.inputs.iter_mut().zip(&state.body.is_constant) {
            args.push(if is_constant { input.clone() } else { std::mem::take(input) });
        }
        args.extend(carried.into_iter().flat_map(with_control));
        let (plan, context) = (state.body.iteration.clone(), state.task.inner(state.number));
        self.open(plan, args, context, state.task.time, Then::Iterate(state));
        Ok(())
    }
}

/// `token`, and the control edge of the node that gives it.
fn with_control(token: Token) -> [Token; 2] {
    let value = if token.value.is_dead() { Value::Dead } else { Value::Done };
    let control = Token { value, time: token.time, origin: None };
    [token, control]
}
