//! What one op says about its results, when no other function is involved.

use super::scope::Scope;
use super::tf_ops;
use atoll_ir_core::prelude::*;

impl Scope<'_> {
    /// Visits the ops of this round, and stops at one that depends on other functions.
    pub(super) fn visit_until_call(&mut self) -> Option<Op> {
        while let Some(op) = self.state.work.pop() {
            if !self.ir.is_live(op) {
                continue;
            }
            if self.ir.call_site(op).is_some() || tf_ops::applies_functions(self.ir, op) {
                return Some(op);
            }
            self.visit(op);
        }
        None
    }

    fn visit(&mut self, op: Op) {
        // Users see a constant op for themselves, so only its type could be news.
        if self.ir.has_trait(op, Traits::CONSTANT) && !self.has_refinable_results(op) {
            return;
        }
        if self.ir.region_branch(op).is_some() {
            self.visit_regions(op);
            return;
        }
        self.evaluate(op);
        self.feed_next_iteration(op);
        if !self.has_refinable_results(op) {
            return;
        }
        if self.ir.has_trait(op, Traits::CAST) {
            self.visit_cast(op);
        } else if !self.visit_tf_op(op) {
            self.apply_shape_function(op);
        }
    }

    fn visit_cast(&mut self, op: Op) {
        let result = self.ir.result(op, 0);
        // If every user needed a cast back, there would be no end of casts.
        if !self.ir.users(result).all(|user| self.is_strict(user)) {
            self.refine(result, self.ir.ty(self.ir.operand(op, 0)));
        }
    }
}
