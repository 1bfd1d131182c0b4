//! Tells whether an op is like an earlier one. The layers of a model repeat a few hundred ops.

use crate::body::OpData;
use crate::{Body, Value};
use std::hash::BuildHasher;

const MAX_SLOTS: usize = 2048;

/// Some of the ops that have been met. Ops without regions are alike if they have one kind, one
/// dictionary, the same types, and the same constants among their operands.
pub(crate) struct Alike<'a>(Vec<Option<(&'a Body, &'a OpData)>>);

impl<'a> Alike<'a> {
    /// A table for about so many `ops`.
    pub(crate) fn new(ops: usize) -> Self {
        Alike(vec![None; ops.next_power_of_two().min(MAX_SLOTS)])
    }

    /// Adds an op, and says whether it may be the first of its like.
    #[inline]
    pub(crate) fn insert(&mut self, ir: &'a Body, op: &'a OpData) -> bool {
        if !op.parts.regions().is_empty() {
            return true;
        }
        let (operands, results) = (ir.operands_of(op), op.parts.results());
        let ty = |values: &[Value]| values.last().map(|&value| ir.ty(value));
        let key = (op.def, op.attrs.identity(), ty(operands), ty(results));
        let (hash, mask) = (foldhash::fast::FixedState::default().hash_one(key), self.0.len() - 1);
        let slot = &mut self.0[hash as usize & mask];
        let is_known = slot.is_some_and(|(home, known)| {
            let same_types = |ours: &[Value], theirs: &[Value]| {
                ours.len() == theirs.len()
                    && ours.iter().zip(theirs).all(|(&a, &b)| ir.ty(a) == home.ty(b))
            };
            let mut pairs = operands.iter().zip(home.operands_of(known));
            (known.def, known.attrs.identity()) == (op.def, op.attrs.identity())
                && same_types(operands, home.operands_of(known))
                && same_types(results, known.parts.results())
                && pairs.all(|(&a, &b)| constant(ir, a) == constant(home, b))
        });
        if !is_known {
            *slot = Some((ir, op));
        }
        !is_known
    }
}

/// A number that only the results of constant ops with one dictionary share.
#[inline(always)]
fn constant(ir: &Body, value: Value) -> Option<usize> {
    let op = ir.is_constant(value).then(|| ir.defining_op(value))??;
    Some(ir.attrs(op).identity())
}
