//! What known constants say about the tensors that hold shapes.

use crate::Tf;
use crate::types::Dims;
use atoll_ir_core::{Body, Constants, DYNAMIC, Dense, Value};

/// The most sizes in a shape.
const MAX_RANK: usize = 254;
/// The most ops that one size is followed through.
const MAX_DEPTH: usize = 64;

pub(super) struct Known<'a>(pub(super) &'a Constants);

impl Contents for Known<'_> {
    fn tensor(&mut self, ir: &Body, value: Value) -> Option<Dense> {
        self.0.get(ir, value)?.as_dense().cloned()
    }

    fn partial(&mut self, ir: &Body, value: Value) -> Option<Dims> {
        let length = length(ir, value).filter(|&length| length <= MAX_RANK)?;
        Some((0..length).map(|index| self.element(ir, value, index).unwrap_or(DYNAMIC)).collect())
    }
}

impl Known<'_> {
    /// One element of a vector. Shapes are followed only through the ops that TensorFlow follows them
    /// through, even where more is known.
    fn element(&self, ir: &Body, mut vector: Value, mut index: usize) -> Option<i64> {
        let literal = |value| ir.constant(value)?.as_dense();
        for _ in 0..MAX_DEPTH {
            if let Some(tensor) = literal(vector) {
                return (index < tensor.len()).then(|| tensor.int(index))?;
            }
            let op = ir.defining_op(vector)?;
            (vector, index) = match (Tf::of(ir, op)?, ir.operands(op)) {
                (Tf::Shape, &[of]) => return ir.ty(of).shape()?.get(index).copied(),
                (Tf::Pack, scalars) => {
                    let tensor = self.0.get(ir, *scalars.get(index)?)?.as_dense()?;
                    return (tensor.len() == 1).then(|| tensor.int(0))?;
                }
                (Tf::ConcatV2, [parts @ .., _axis]) if parts.len() <= MAX_RANK => {
                    locate(ir, parts, index)?
                }
                (Tf::GatherV2, &[source, picks, axis]) if literal(axis)?.splat_int() == Some(0) => {
                    let picks = literal(picks).filter(|picks| index < picks.len())?;
                    (source, usize::try_from(picks.int(index)?).ok()?)
                }
                _ => return None,
            };
        }
        None
    }
}

/// The part that holds element `index` of the joined `parts`, and the element's place in it.
fn locate(ir: &Body, parts: &[Value], mut index: usize) -> Option<(Value, usize)> {
    for &part in parts {
        match index.checked_sub(length(ir, part)?) {
            Some(later) => index = later,
            None => return Some((part, index)),
        }
    }
    None
}

fn length(ir: &Body, vector: Value) -> Option<usize> {
    let &[length] = ir.ty(vector).static_shape()? else { return None };
    Some(length as usize)
}

/// What is known about the contents of tensors. Shape functions ask only for what they need.
pub trait Contents {
    /// The elements of `value`, if all are known.
    fn tensor(&mut self, ir: &Body, value: Value) -> Option<Dense>;

    /// The elements of `value`, a vector of integers of known length, with [`DYNAMIC`] for each
    /// that is not known. Asked only when [`Contents::tensor`] has no answer.
    fn partial(&mut self, _ir: &Body, _value: Value) -> Option<Dims> {
        None
    }
}

/// Knows the results of constant ops, and nothing else.
#[derive(Clone, Copy, Debug)]
pub struct Literals;

impl Contents for Literals {
    fn tensor(&mut self, ir: &Body, value: Value) -> Option<Dense> {
        crate::ops::constant_tensor(ir, value).cloned()
    }
}
