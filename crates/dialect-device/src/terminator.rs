//! `tf_device.return`, which ends every region of this dialect.

use crate::prelude::*;
use atoll_ir_core::Effects;

op! {
    /// Ends a region of this dialect with its results.
    pub struct Return = "tf_device.return";
}

impl Return {
    /// Adds a return of `values`.
    pub fn build(b: &mut Builder<'_>, values: &[Value]) -> Self {
        Return(b.op(Self::DEF, values, &[], Dict::EMPTY))
    }
}

impl Hooks for Return {
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::TERMINATOR);
    const EFFECTS: Effects = Effects::None;

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        op.attrs = p.optional_dict()?;
        p.typed_operands(op)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.attr_dict(self, &[]);
        p.typed_values(ir.operands(self));
    }
}

/// The one op of `block`, if it has just one and returns exactly its results.
pub(crate) fn wrapped_op(ir: &Body, block: Block) -> Option<Op> {
    let first = ir.first_op(block)?;
    let end = ir.next_op(first)?;
    (ir.next_op(end).is_none() && ir.results(first) == ir.operands(end)).then_some(first)
}
