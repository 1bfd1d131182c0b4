//! TensorFlow's faults that lose or misplace an effect, or order two that must run side by side.

use super::difference::Difference;
use super::remedy::{self, Remedy};
use crate::reference::Reference;
use atoll_dialect_tf::ops::{Case, CaseRegion};
use atoll_dialect_tf::{Tf, keys};
use atoll_ir_core::prelude::*;
use std::io;

const STATELESS_CALL: &str = "TensorFlow makes a stateless call of a stateful `Case`";
const EMPTY_BRANCH: &str = "TensorFlow ends a parallel group at an empty branch";
const LEFT_IN_CASE: &str = "TensorFlow leaves the host's ops in a `Case` on the TPU";

pub(crate) fn find(
    reference: &mut Reference,
    difference: &Difference<'_>,
) -> io::Result<Option<&'static str>> {
    let causes: [(&[Remedy], &str); 3] = [
        (&[call_cases_stateless], STATELESS_CALL),
        (&[erase_no_ops], EMPTY_BRANCH),
        (&[empty_cases_of_marks], LEFT_IN_CASE),
    ];
    remedy::find(reference, difference, &causes)
}

pub(super) fn call_cases_stateless(module: &mut Module) {
    for ir in module.bodies_mut() {
        for op in ir.snapshot::<Case>() {
            op.set_is_stateless(ir, true);
        }
    }
}

fn empty_cases_of_marks(module: &mut Module) {
    for ir in module.bodies_mut() {
        for case in ir.snapshot::<CaseRegion>() {
            for op in Vec::from_iter(ir.nested(case)) {
                ir.remove_attr(op, keys::OUTSIDE_COMPILATION);
            }
        }
    }
}

fn erase_no_ops(module: &mut Module) {
    for ir in module.bodies_mut() {
        for op in ir.snapshot_of(&[Tf::NoOp]) {
            let is_alone =
                |&island: &Op| ir.name(island) == "tf_executor.island" && ir.is_unused(island);
            if let Some(island) = ir.parent_op(op).filter(is_alone) {
                ir.erase(island);
            }
        }
    }
}
