//! Control flow: the types that go into regions or functions, and those that come out.

use super::scope::Scope;
use atoll_dialect_tf::types::{self, Dims};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Flow, RegionBranch, Types};
use smallvec::SmallVec;

impl Scope<'_> {
    /// Refines the arguments of the regions of `op`, or once those have settled, its results.
    pub(super) fn visit_regions(&mut self, op: Op) {
        let ir = &*self.ir;
        let Some(RegionBranch { flow, args, is_transparent, .. }) = ir.region_branch(op) else {
            return;
        };
        let end_of = |&region: &Region| ir.last_op(*ir.blocks(region).first()?);
        let ends: Option<SmallVec<[Op; 2]>> = ir.regions(op).iter().map(end_of).collect();
        let Some(ends) = ends.filter(|ends| !ends.is_empty()) else { return };
        if is_transparent {
            return self.pass_through(op, ends[0]);
        }
        let args = ir.types(args);
        let is_loop = matches!(flow, Flow::While { .. });
        if (is_loop || !args.is_empty()) && !self.is_strict(op) {
            let declared = ir.types(ir.args(ir.region_block(op, ends.len() - 1)));
            let types = entry_types(ir, op, flow, &args, &declared);
            self.state.work.rewind();
            let mut differs = false;
            for index in 0..ends.len() {
                differs |= self.set_args(self.ir.region_block(op, index), &types);
            }
            if differs {
                return self.state.work.mark(op);
            }
        }
        let returned: SmallVec<[Types; 2]> =
            ends.iter().map(|&end| self.ir.operand_types(end)).collect();
        self.take_returned(op, flow, &args, &returned);
    }

    fn pass_through(&mut self, op: Op, end: Op) {
        for index in 0..self.ir.results(op).len().min(self.ir.operands(end).len()) {
            let result = self.ir.result(op, index);
            // The types must be equal, even if an argument has become less precise.
            self.force_type(result, self.ir.ty(self.ir.operand(end, index)));
            self.record(result, self.constant(self.ir.operand(end, index)));
        }
    }

    /// Refines the results of `op`, whose regions or functions are given `args`, and each return
    /// one list of `returned`.
    pub(super) fn take_returned(&mut self, op: Op, flow: Flow, args: &[Type], returned: &[Types]) {
        let Some(last) = returned.last() else { return };
        match flow {
            Flow::While { keeps_shapes: true } => self.refine_results(op, args),
            Flow::While { keeps_shapes: false } => self.refine_loop_results(op, args, last),
            Flow::All => {
                self.refine_results(op, &Types::from_iter(returned.iter().flatten().copied()))
            }
            _ => {
                for (index, &ty) in last.iter().enumerate().take(self.ir.results(op).len()) {
                    if returned.iter().all(|types| types.get(index) == Some(&ty)) {
                        self.refine(self.ir.result(op, index), ty);
                    }
                }
            }
        }
    }

    /// For a loop whose declared result types are all that always holds.
    fn refine_loop_results(&mut self, op: Op, operands: &[Type], yielded: &[Type]) {
        let results = self.ir.result_types(op);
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

/// The types that the regions or functions of `op` are always entered with, given those of the
/// values that it starts with, and those that the last of them declares.
pub(super) fn entry_types(
    ir: &Body,
    op: Op,
    flow: Flow,
    operands: &[Type],
    declared: &[Type],
) -> Vec<Type> {
    if flow != (Flow::While { keeps_shapes: false }) {
        return operands.to_vec();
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
