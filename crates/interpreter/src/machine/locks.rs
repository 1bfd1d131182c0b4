//! Mutexes. A lock is released once every op that reads it has run.
//!
//! Those who wait get it in no fixed order, so a lock adds nothing to the order that a check relies on.

use super::Machine;
use super::task::{Task, Token};
use crate::value::Value;
use atoll_ir_core::Result;
use std::rc::Rc;

impl<'m> Machine<'_, 'm> {
    pub(super) fn ask_for_lock(&mut self, task: Task<'m>, inputs: &[Token]) -> Result {
        let mutex = inputs.first().map_or(&Value::Dead, |input| &input.value);
        let mutex = mutex.handle().map_err(|error| task.failure(error))?;
        self.locks.0.entry(mutex).or_default().queue.push_back(task);
        Ok(())
    }

    /// Once nothing else can run, hands a free mutex to an op that waits. Returns whether there is one.
    pub(super) fn grant_lock(&mut self) -> Result<bool> {
        for mutex in self.locks.0.values_mut() {
            if mutex.lock.strong_count() == 0
                && let Some(task) = mutex.queue.pop_front()
            {
                let lock = Rc::new(());
                mutex.lock = Rc::downgrade(&lock);
                let token = Token { value: Value::Lock(lock), time: task.time, origin: None };
                self.finish(&task, vec![token], task.time)?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
