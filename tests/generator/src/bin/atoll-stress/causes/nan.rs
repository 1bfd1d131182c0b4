//! TensorFlow's rewrite of a negated comparison, which is wrong for a NaN.

use super::difference::Difference;
use super::effects::call_cases_stateless;
use super::remedy::{self, Remedy};
use crate::reference::Reference;
use atoll_dialect_tf::invert_ignoring_nan;
use atoll_dialect_tf::ops::LogicalNot;
use atoll_ir_core::prelude::*;
use std::io;

const INVERTED: &str = "TensorFlow inverts a comparison of floats";
const WITH_CASE: &str =
    "TensorFlow inverts a comparison of floats, and makes a stateless call of a stateful `Case`";

pub(crate) fn find(
    reference: &mut Reference,
    difference: &Difference<'_>,
) -> io::Result<Option<&'static str>> {
    let causes: [(&[Remedy], &str); 2] = [
        (&[invert_comparisons], INVERTED),
        (&[invert_comparisons, call_cases_stateless], WITH_CASE),
    ];
    remedy::find(reference, difference, &causes)
}

fn invert_comparisons(module: &mut Module) {
    for ir in module.bodies_mut() {
        for negation in ir.snapshot::<LogicalNot>() {
            invert_ignoring_nan(ir, negation);
        }
    }
}
