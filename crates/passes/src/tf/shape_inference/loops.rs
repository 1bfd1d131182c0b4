//! The values that loops carry. They keep the types that they start with, unless the loop has
//! `shape_invariant`, which says that the declared result types are all that always holds.

use super::scope::Scope;
use crate::prelude::*;
use atoll_dialect_tf::types::Dims;

impl Scope<'_> {
    pub fn visit_loop(&mut self, op: Op) {
        let (cond, body) = (self.ir.region_block(op, 0), self.ir.region_block(op, 1));
        let types = carried_types(self.ir, op, &self.ir.types(self.ir.args(body)));
        self.state.work.rewind();
        if self.set_args(cond, &types) | self.set_args(body, &types) {
            self.state.work.mark(op);
        } else {
            let yielded = self.ir.operand_types(self.ir.block_terminator(body));
            self.refine_loop_results(op, &yielded);
        }
    }

    /// Refines the results of a loop whose body gives values of the types `yielded`.
    pub fn refine_loop_results(&mut self, op: Op, yielded: &[Type]) {
        let (operands, results) = (self.ir.operand_types(op), self.ir.result_types(op));
        if !self.ir.has_attr(op, keys::SHAPE_INVARIANT) {
            return self.refine_results(op, &operands);
        }
        let found = |((&operand, &result), &yielded): ((&Type, &Type), &Type)| {
            if covers(result, yielded) {
                yielded.with_element(element(yielded, result))
            } else {
                result.with_element(element(operand, result))
            }
        };
        let found: Vec<Type> = operands.iter().zip(&results).zip(yielded).map(found).collect();
        self.refine_results(op, &found);
        if self.ir.result_types(op) != results {
            self.state.work.mark(op);
        }
    }
}

/// The types that a loop's values have in every iteration, given those that its body declares.
pub(super) fn carried_types(ir: &Body, op: Op, declared: &[Type]) -> Vec<Type> {
    let operands = ir.operand_types(op);
    if !ir.has_attr(op, keys::SHAPE_INVARIANT) {
        return operands.into_vec();
    }
    let carried = |((&operand, result), &declared): ((&Type, Type), &Type)| match (
        operand.shape(),
        result.shape(),
    ) {
        _ if operand == result => operand,
        (Some(first), Some(last)) if first.len() == last.len() => {
            let sizes = first.iter().zip(last).map(|(&a, &b)| if a == b { a } else { DYNAMIC });
            Type::tensor(&sizes.collect::<Dims>(), element(operand, result))
        }
        _ => declared.with_element(element(operand, declared)),
    };
    operands.iter().zip(ir.result_types(op)).zip(declared).map(carried).collect()
}

/// Whether every tensor of the shape of `narrow` also has the shape of `wide`.
fn covers(wide: Type, narrow: Type) -> bool {
    let Some(wide) = wide.shape() else { return true };
    narrow.shape().is_some_and(|narrow| {
        wide.len() == narrow.len() && wide.iter().zip(narrow).all(|(&a, &b)| a == DYNAMIC || a == b)
    })
}

/// The element type of `declared`, or that of `found` if only this says what its handles hold.
fn element(found: Type, declared: Type) -> Type {
    let says_more = types::subtypes(declared).is_empty()
        && types::drop_subtypes(found).element() == declared.element();
    if says_more { found.element() } else { declared.element() }
}

/// Refuses a loop whose body turns out to give other shapes than the loop declares.
pub(super) fn check_results(ir: &Body) -> Result {
    for op in ir.snapshot_of(&[Tf::WhileRegion]) {
        let yielded = ir.operand_types(ir.block_terminator(ir.region_block(op, 1)));
        let mut pairs = yielded.into_iter().zip(ir.result_types(op));
        if let Some((found, declared)) = pairs.find(|&(a, b)| !types::shapes_compatible(a, b)) {
            return Err(
                ir.error(op, format!("declares a `{declared}`, but its body gives a `{found}`"))
            );
        }
    }
    Ok(())
}
