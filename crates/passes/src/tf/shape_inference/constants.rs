//! What is known about the contents of tensors. Ops are evaluated, but never replaced.

use super::scope::Scope;
use crate::prelude::*;
use atoll_dialect_tf::types::Dims;
use atoll_dialect_tf::{fold, shape};
use atoll_ir_core::Folded;
use smallvec::SmallVec;

/// The most sizes in a shape.
const MAX_RANK: usize = 254;

#[derive(Default)]
pub(super) struct Constants(HashMap<Value, Attr>);

impl Constants {
    pub fn get<'a>(&'a self, ir: &'a Body, value: Value) -> Option<&'a Attr> {
        ir.constant(value).or_else(|| self.0.get(&value))
    }

    /// The size that a tensor of one element holds, or else [`DYNAMIC`].
    fn size(&self, ir: &Body, value: Value) -> i64 {
        let tensor = self.get(ir, value).and_then(Attr::as_dense);
        tensor.filter(|tensor| tensor.len() == 1).and_then(|one| one.int(0)).unwrap_or(DYNAMIC)
    }
}

impl shape::Contents for Constants {
    fn tensor(&mut self, ir: &Body, value: Value) -> Option<Dense> {
        self.get(ir, value)?.as_dense().cloned()
    }

    fn partial(&mut self, ir: &Body, value: Value) -> Option<Dims> {
        let length = |value| match ir.ty(value).static_shape()? {
            &[length] => Some(length as usize).filter(|&length| length <= MAX_RANK),
            _ => None,
        };
        let (mut sizes, mut parts) = (Dims::new(), SmallVec::<[Value; 4]>::from_elem(value, 1));
        // Joins of empty vectors add no size, so sizes alone would not bound the search.
        for _ in 0..16 * MAX_RANK {
            let Some(part) = parts.pop() else {
                return (Some(sizes.len()) == length(value)).then_some(sizes);
            };
            let end = sizes.len() + length(part)?;
            let op = ir.defining_op(part);
            let operands = op.map_or(&[][..], |op| ir.operands(op));
            match (self.tensor(ir, part), op.and_then(|op| Tf::of(ir, op)), operands) {
                (Some(tensor), ..) => sizes.extend(tensor.to_ints()?),
                (_, Some(Tf::Shape), &[of]) => {
                    sizes.extend_from_slice(ir.ty(of).shape().unwrap_or(&[]))
                }
                (_, Some(Tf::Pack), _) => sizes.extend(operands.iter().map(|&v| self.size(ir, v))),
                (_, Some(Tf::ConcatV2), [joined @ .., _axis])
                    if joined.iter().all(|&part| length(part).is_some()) =>
                {
                    parts.extend(joined.iter().rev().copied());
                    continue;
                }
                _ => {}
            }
            sizes.resize(end, DYNAMIC);
        }
        None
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
