//! The differences that `docs/differences.md` lists, each with the evidence that shows it is at work.

mod last_bits;
mod races;

use crate::reference::{Answer, Reference};
use crate::trace::{Outcome, flag};
use atoll_passes::{Invocation, device, executor};
use std::io;

/// One step that gives Atoll and TensorFlow different outcomes.
pub struct Difference<'a> {
    pub step: &'a Invocation,
    pub input: &'a [u8],
    pub ours: &'a Outcome,
    pub theirs: &'a Answer,
}

/// The cause of `difference`, if it is a known one.
pub fn find(
    reference: &mut Reference,
    difference: &Difference<'_>,
) -> io::Result<Option<&'static str>> {
    let &Difference { step, input, ours, theirs } = difference;
    let is = |pass| std::ptr::eq(step.pass(), pass);
    let (holds, cause) = match (ours, theirs) {
        (_, Answer::Crashed) => (true, "TensorFlow crashes or hangs"),
        (Ok(_), Answer::Rejected(_)) => {
            let unverified = reference.run(input, &[flag(step), "verify-each=false".into()])?;
            (matches!(unverified, Answer::Done(_)), "TensorFlow's result does not verify")
        }
        (Ok(ours), Answer::Done(theirs)) if is(&executor::UPDATE_CONTROL_DEPENDENCIES) => (
            races::lose_only_needed_edges(theirs, ours),
            "in TensorFlow a write can overtake a read",
        ),
        (Ok(ours), Answer::Done(theirs)) if is(&device::PARALLEL_EXECUTE_TO_ISLANDS) => (
            races::come_from_group_names(reference, theirs, ours)?,
            "TensorFlow leaves two accesses unordered",
        ),
        (Ok(ours), Answer::Done(theirs)) => {
            (last_bits::are_all(reference, input, theirs, ours)?, "the last bits of folded values")
        }
        _ => return Ok(None),
    };
    Ok(holds.then_some(cause))
}
