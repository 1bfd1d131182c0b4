//! A block that is running, and what waits for its results.

use super::task::{Context, Task, Token};
use crate::embedded::Embedded;
use crate::history::Time;
use crate::plan::{Loop, Plan};
use crate::value::Value;
use atoll_ir_core::Body;
use slotmap::SlotMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

pub(super) struct Frame<'m> {
    pub(super) plan: Rc<Plan<'m>>,
    pub(super) context: Context<'m>,
    pub(super) start: Time,
    pub(super) slots: Vec<Token>,
    pub(super) reads_left: Vec<u32>,
    /// For each node, how many of its inputs are missing.
    pub(super) missing: Vec<u32>,
    pub(super) ready: BinaryHeap<Reverse<((u32, u32), u32)>>,
    pub(super) unfinished: usize,
    pub(super) then: Then<'m>,
}

impl Frame<'_> {
    /// The token in `slot`. The last reader takes it, so that tensors are freed early.
    pub(super) fn read(&mut self, slot: u32) -> Token {
        let slot = slot as usize;
        self.reads_left[slot] -= 1;
        if self.reads_left[slot] == 0 {
            std::mem::take(&mut self.slots[slot])
        } else {
            self.slots[slot].clone()
        }
    }
}

/// What happens with the results of a frame.
pub(super) enum Then<'m> {
    Stop,
    /// They are those of this task.
    Finish(Task<'m>),
    /// The same, but they come from this function on the other side of a `tf.XlaCallModule`.
    Cross(Task<'m>, &'m Body),
    /// They are one region's or one replica's share of a task's.
    Join(JoinId, usize),
    Decide(Box<Repeat<'m>>),
    Repeat(Box<Repeat<'m>>),
    Iterate(Box<Iteration<'m>>),
    /// They go to the cores that run a compiled program.
    Distribute(Launch<'m>),
}

slotmap::new_key_type! {
    pub(super) struct JoinId;
}

pub(super) type Joins<'m> = SlotMap<JoinId, Join<'m>>;

/// An op that waits for all its regions or replicas.
pub(super) struct Join<'m> {
    pub(super) task: Task<'m>,
    pub(super) parts: Vec<Vec<Token>>,
    pub(super) ends: Vec<Time>,
}

/// A `While` between two of its calls.
pub(super) struct Repeat<'m> {
    pub(super) task: Task<'m>,
    pub(super) condition: Rc<Plan<'m>>,
    pub(super) body: Rc<Plan<'m>>,
    pub(super) values: Vec<Token>,
    pub(super) captured: Vec<Token>,
    pub(super) iteration: u64,
}

/// A loop between two iterations.
pub(super) struct Iteration<'m> {
    pub(super) task: Task<'m>,
    pub(super) body: Rc<Loop<'m>>,
    /// The inputs of the loop, of which those for the first iteration alone are dead after it.
    pub(super) inputs: Vec<Token>,
    pub(super) exits: Vec<Token>,
    pub(super) number: u64,
}

/// One run of a program for one replica.
pub(super) struct Launch<'m> {
    pub(super) program: &'m Embedded,
    pub(super) cores: Vec<Core<'m>>,
}

pub(super) struct Core<'m> {
    pub(super) task: Task<'m>,
    pub(super) args: Vec<Token>,
    /// Each variable that is updated, with the index of the core's result that it gets.
    pub(super) updates: Vec<(Value, usize)>,
}
