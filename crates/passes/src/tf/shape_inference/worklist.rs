//! Which ops of a function to visit, in rounds. Within a round, ops come in program order, and
//! each comes after the ops inside it.

use atoll_ir_core::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Worklist {
    /// Each op, and whether it is in `now` or `later`. An index into this is a place.
    ops: Vec<(Op, bool)>,
    places: HandleMap<Op, u32>,
    /// The places that have never been visited, and so need no mark.
    unvisited: Range<u32>,
    /// This round has passed the places before this one.
    cursor: u32,
    now: BinaryHeap<Reverse<u32>>,
    later: Vec<u32>,
    /// Ops that the next round visits, though they are no reason to have one.
    watched: Vec<Op>,
}

impl Worklist {
    pub(super) fn new(ir: &Body) -> Self {
        let (ops, places) =
            (Vec::with_capacity(ir.op_count()), HandleMap::with_capacity(ir.op_count()));
        let mut work = Worklist { ops, places, ..Worklist::default() };
        for op in ir.nested_post(ir.root()) {
            work.add(op);
        }
        work.unvisited = 0..work.ops.len() as u32;
        work
    }

    /// Gives a place to a new op.
    pub(super) fn add(&mut self, op: Op) {
        self.places.insert(op, self.ops.len() as u32);
        self.ops.push((op, false));
    }

    pub(super) fn start_round(&mut self) {
        self.rewind();
        self.now.extend(self.later.drain(..).map(Reverse));
        while let Some(op) = self.watched.pop() {
            self.mark(op);
        }
    }

    /// Lets this round go back to the ops that are marked next, wherever they are.
    pub(super) fn rewind(&mut self) {
        self.cursor = 0;
    }

    /// The next op of this round, which may have been erased.
    pub(super) fn pop(&mut self) -> Option<Op> {
        let marked = self.now.peek().map(|place| place.0);
        let place = match marked {
            Some(place) if self.unvisited.is_empty() || place < self.unvisited.start => {
                self.now.pop();
                place
            }
            _ => self.unvisited.next()?,
        };
        self.cursor = place + 1;
        let (op, is_marked) = &mut self.ops[place as usize];
        *is_marked = false;
        Some(*op)
    }

    /// Asks for a visit to `op`: in this round if it is still ahead, else in the next.
    pub(super) fn mark(&mut self, op: Op) {
        let Some(&place) = self.places.get(op) else { return };
        if self.unvisited.contains(&place)
            || std::mem::replace(&mut self.ops[place as usize].1, true)
        {
            return;
        }
        if place >= self.cursor { self.now.push(Reverse(place)) } else { self.later.push(place) }
    }

    /// Asks for a visit to `op` in the next round, should there be one.
    pub(super) fn watch(&mut self, op: Op) {
        self.watched.push(op);
    }

    pub(super) fn has_marks(&self) -> bool {
        !(self.later.is_empty() && self.now.is_empty() && self.unvisited.is_empty())
    }
}
