//! The loop that visits ops until no type changes. A call suspends its function until the callee has
//! settled, on a stack of our own.

use super::program::{Binding, Inference};
use super::scope::Scope;
use atoll_ir_core::prelude::*;

/// A function that is being worked on.
struct Frame {
    func: Func,
    /// The op at which it is suspended, and the functions that this has yet to enter.
    call: Option<(Op, std::vec::IntoIter<Binding>)>,
}

impl Inference<'_> {
    pub(super) fn run(&mut self) -> Result {
        while let Some(func) = self.queue.pop_front() {
            self.scope(func).state.is_queued = false;
            self.settle(func)?;
        }
        Ok(())
    }

    /// Visits the ops of `root`, and of the functions that they run, until nothing changes.
    fn settle(&mut self, root: Func) -> Result {
        let mut stack = vec![self.enter(root)];
        while let Some(Frame { func, call }) = stack.last_mut() {
            let func = *func;
            if let Some((op, bindings)) = call {
                let op = *op;
                match bindings.next() {
                    Some(binding) if self.bind(func, op, &binding) => {
                        stack.push(self.enter(binding.callee));
                    }
                    Some(_) => {}
                    None => {
                        *call = None;
                        self.take_results(func, op);
                    }
                }
            } else if let Some(op) = self.scope(func).visit_until_call() {
                *call = Some((op, self.bindings(func, op).into_iter()));
            } else if !self.next_round(func, stack.len() == 1)? {
                self.leave(func);
                stack.pop();
            }
        }
        Ok(())
    }

    fn bindings(&mut self, func: Func, op: Op) -> Vec<Binding> {
        if self.module[func].call_site(op).is_some() {
            self.call_bindings(func, op)
        } else {
            self.tf_bindings(func, op)
        }
    }

    fn take_results(&mut self, func: Func, op: Op) {
        if self.module[func].call_site(op).is_some() {
            self.take_call_results(func, op);
        } else {
            self.take_tf_results(func, op, |inference, entry| inference.settle(entry));
        }
    }

    fn enter(&mut self, func: Func) -> Frame {
        let state = self.scope(func).state;
        state.is_active = true;
        state.rounds = 1;
        state.work.start_round();
        Frame { func, call: None }
    }

    /// Starts another round if one is needed. A callee that runs out of rounds is resumed later.
    fn next_round(&mut self, func: Func, is_root: bool) -> Result<bool> {
        let max_rounds = self.max_rounds;
        let Scope { ir, state, .. } = self.scope(func);
        if !std::mem::take(&mut state.has_changed) && !state.work.has_marks() {
            return Ok(false);
        }
        if state.rounds < max_rounds {
            state.rounds += 1;
            state.work.start_round();
            return Ok(true);
        }
        if !is_root {
            self.enqueue(func);
            return Ok(false);
        }
        let message = format!("the shapes in `@{}` have not settled", ir.func_name());
        let error = self.module.error(message);
        Err(error.help(format!("raise `max-iterations`, which is {max_rounds}")))
    }

    fn leave(&mut self, func: Func) {
        let mut scope = self.scope(func);
        scope.state.is_active = false;
        if scope.update_results() {
            for index in 0..self.graph.callers(func).len() {
                let (caller, op) = self.graph.callers(func)[index];
                if let Some(state) = self.states.get_mut(&caller) {
                    state.work.mark(op);
                    if !state.is_active {
                        self.enqueue(caller);
                    }
                }
            }
        }
    }

    fn enqueue(&mut self, func: Func) {
        if !std::mem::replace(&mut self.scope(func).state.is_queued, true) {
            self.queue.push_back(func);
        }
    }
}
