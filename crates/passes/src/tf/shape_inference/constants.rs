//! What is known about the contents of tensors. Ops are evaluated, but never replaced.

use super::scope::Scope;
use super::tf_ops;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Fold, Folded};

impl Scope<'_> {
    /// Records the contents of the results of `op`, if they follow from what is known.
    pub(super) fn evaluate(&mut self, op: Op) {
        let (ir, known) = (&*self.ir, &self.state.constants);
        if ir.results(op).first().is_none_or(|&result| known.contains(result))
            || !tf_ops::is_evaluated(ir, op)
        {
            return;
        }
        let Fold::To(results) = ir.evaluate(op, known) else { return self.put_constants_last(op) };

        // What evaluation refines has reached all its users by the end of the round.
        let has_changed = self.state.has_changed;
        for (index, folded) in results.into_iter().enumerate().take(self.ir.results(op).len()) {
            let result = self.ir.result(op, index);
            let (ty, constant) = match folded {
                Folded::Attr(constant) => (constant.ty(), Some(constant)),
                Folded::Value(same) => (Some(self.ir.ty(same)), self.constant(same)),
            };
            self.refine(result, ty.unwrap_or(self.ir.ty(result)));
            self.record(result, constant);
        }
        self.state.has_changed = has_changed;
    }
}
