//! Folding of `tf` ops.

use crate::Tf;
use atoll_ir_core::{Attr, Body, Dense, Fold, Folded, Op};
use smallvec::{SmallVec, smallvec};

/// What each result of `op` is, given the constant that each operand is known to hold, if any.
///
/// A result is a constant, or a value that already exists, as `x` is for `x + 0`. The type of a
/// constant is static, and so may say more than the result's. Nothing in `ir` changes.
pub fn evaluate(ir: &Body, op: Op, operands: &[Option<Attr>]) -> Option<SmallVec<[Folded; 1]>> {
    let constant = match Tf::of(ir, op)? {
        Tf::Const => ir.constant(ir.result(op, 0))?.clone(),
        Tf::Shape if operands.len() == 1 => {
            let shape = ir.ty(ir.operand(op, 0)).static_shape()?;
            Dense::vector(ir.ty(ir.result(op, 0)).element(), shape).into()
        }
        _ => return None,
    };
    Some(smallvec![Folded::Attr(constant)])
}

/// Whether ops with this full name, such as `tf.MatMul`, can be computed from constant operands.
pub fn has_kernel(name: &str) -> bool {
    name == "tf.Shape"
}

pub(crate) fn fold(_ir: &mut Body, _op: Op) -> Fold {
    Fold::No
}
