//! Edits that many passes make, built from the smaller ones.

use super::{Body, Op, Position, Region, Value};
use smallvec::SmallVec;

impl Body {
    /// Replaces each result of `op` with the value at the same place in `values`, and erases `op`.
    pub fn replace_op(&mut self, op: impl Into<Op>, values: &[Value]) {
        let op = op.into();
        self.replace_results(op, values);
        self.erase(op);
    }

    /// Replaces each result of `op` with the same result of `new`, and erases `op`.
    pub fn replace_with_op(&mut self, op: impl Into<Op>, new: impl Into<Op>) {
        let values: SmallVec<[Value; 4]> = self.results(new).into();
        self.replace_op(op, &values);
    }

    /// Replaces the leading results of `op` with `values`, as far as both go.
    pub fn replace_results(&mut self, op: impl Into<Op>, values: &[Value]) {
        let op = op.into();
        for (index, &value) in values.iter().enumerate().take(self.results(op).len()) {
            self.replace_uses(self.result(op, index), value);
        }
    }

    /// Replaces the leading results of `op` with the operands of `terminator`, as far as both go.
    pub fn forward_results(&mut self, op: impl Into<Op>, terminator: impl Into<Op>) {
        let (op, terminator) = (op.into(), terminator.into());
        for index in 0..self.results(op).len().min(self.operands(terminator).len()) {
            self.replace_uses(self.result(op, index), self.operand(terminator, index));
        }
    }

    /// Makes the uses of `old` inside `region`, at any depth, uses of `new`.
    pub fn replace_uses_in(&mut self, region: Region, old: Value, new: Value) {
        self.replace_uses_if(old, new, |ir, at| {
            ir.parent_block(at.op).is_some_and(|block| ir.region_contains(region, block))
        });
    }

    /// Moves the ops of `op`'s body, but for the terminator, to just before `anchor`.
    pub fn move_body_before(&mut self, op: impl Into<Op>, anchor: impl Into<Op>) {
        self.move_ops(self.body(op), Position::Before(anchor.into()));
    }

    /// Replaces `op` with the ops of its body, whose terminator's operands stand for its results.
    pub fn dissolve(&mut self, op: impl Into<Op>) {
        let op = op.into();
        self.move_body_before(op, op);
        self.forward_results(op, self.terminator(op));
        self.erase(op);
    }
}
