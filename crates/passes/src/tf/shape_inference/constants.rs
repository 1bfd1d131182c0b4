//! What is known about the contents of tensors. Ops are evaluated, but never replaced.

use super::scope::Scope;
use crate::prelude::*;
use atoll_dialect_tf::types::Dims;
use atoll_dialect_tf::{fold, shape};
use atoll_ir_core::Folded;
use smallvec::SmallVec;

/// The most sizes in a shape.
const MAX_RANK: usize = 254;
/// The most ops that one size is followed through.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Constants(HashMap<Value, Attr>);

impl Constants {
    pub fn get<'a>(&'a self, ir: &'a Body, value: Value) -> Option<&'a Attr> {
        ir.constant(value).or_else(|| self.0.get(&value))
    }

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
                    let tensor = self.get(ir, *scalars.get(index)?)?.as_dense()?;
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

impl shape::Contents for Constants {
    fn tensor(&mut self, ir: &Body, value: Value) -> Option<Dense> {
        self.get(ir, value)?.as_dense().cloned()
    }

    fn partial(&mut self, ir: &Body, value: Value) -> Option<Dims> {
        let length = length(ir, value).filter(|&length| length <= MAX_RANK)?;
        Some((0..length).map(|index| self.element(ir, value, index).unwrap_or(DYNAMIC)).collect())
    }
}

impl Scope<'_> {
    /// Records the contents of the results of a `tf` op, if they follow from what is known.
    pub fn evaluate(&mut self, op: Op) {
        let (ir, constants) = (&*self.ir, &self.state.constants);
        if ir.results(op).first().is_none_or(|result| constants.0.contains_key(result)) {
            return;
        }
        let known = |&operand: &Value| constants.get(ir, operand).cloned();
        let operands: SmallVec<[Option<Attr>; 4]> = ir.operands(op).iter().map(known).collect();
        let results = match &*operands {
            [Some(constant)] if ir.is(op, Tf::Identity) => {
                Some(SmallVec::from_elem(Folded::Attr(constant.clone()), 1))
            }
            _ => fold::evaluate(ir, op, &operands),
        };
        let Some(results) = results else { return self.put_constants_last(op, &operands) };

        // What evaluation refines has reached all its users by the end of the round.
        let has_changed = self.state.has_changed;
        for (index, folded) in results.into_iter().enumerate().take(self.ir.results(op).len()) {
            let result = self.ir.result(op, index);
            let (ty, constant) = match folded {
                Folded::Attr(constant) => (constant.ty(), Some(constant)),
                Folded::Value(same) => {
                    (Some(self.ir.ty(same)), self.state.constants.get(self.ir, same).cloned())
                }
            };
            self.refine(result, ty.unwrap_or(self.ir.ty(result)));
            self.record(result, constant);
        }
        self.state.has_changed = has_changed;
    }

    /// Notes that `value` holds `constant`, if there is one.
    pub fn record(&mut self, value: Value, constant: Option<Attr>) {
        if constant.is_some_and(|constant| self.state.constants.0.insert(value, constant).is_none())
        {
            self.mark_users(value);
        }
    }

    /// Orders the operands of a commutative op as folding does.
    fn put_constants_last(&mut self, op: Op, known: &[Option<Attr>]) {
        if self.ir.has_trait(op, Traits::COMMUTATIVE) && !known.is_sorted_by_key(Option::is_some) {
            let mut order: SmallVec<[usize; 4]> = (0..known.len()).collect();
            order.sort_by_key(|&index| known[index].is_some());
            let operands: SmallVec<[Value; 4]> =
                order.iter().map(|&index| self.ir.operand(op, index)).collect();
            self.ir.set_operands(op, &operands);
        }
    }
}
