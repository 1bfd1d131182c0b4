//! The differences that `docs/differences.md` lists, each with the evidence that shows it is at work.

mod constants;
mod difference;
mod edges;
mod effects;
mod lifting;
mod nan;
mod remedy;

use crate::reference::{Answer, Reference};
use crate::trace::flag;
use atoll_dialect_tf::{Tf, keys};
use atoll_generator::checks::load;
use atoll_passes::{Pass, device, executor, tf, tpu};
pub(crate) use difference::Difference;
use std::io;

/// The cause of `difference`, if it is a known one.
pub(crate) fn find(
    reference: &mut Reference,
    difference: &Difference<'_>,
) -> io::Result<Option<&'static str>> {
    for find in [find_for_pass, effects::find, nan::find] {
        if let Some(cause) = find(reference, difference)? {
            return Ok(Some(cause));
        }
    }
    Ok(None)
}

fn find_for_pass(
    reference: &mut Reference,
    difference: &Difference<'_>,
) -> io::Result<Option<&'static str>> {
    let &Difference { step, input, ours, theirs } = difference;
    let is = |pass: &Pass| std::ptr::eq(step.pass(), pass);
    let lifts = [&tf::RESOURCE_LIFTING, &tf::RESOURCE_LIFTING_IN_MAIN, &tf::PROMOTE_RESOURCES];
    match (ours, theirs) {
        (_, Answer::Crashed) => Ok(Some("TensorFlow crashes or hangs")),
        (Ok(_), Answer::Rejected(refusal))
            if is(&tpu::REORDER_PARTITIONED_INPUTS)
                && refusal.contains("TPUPartitionedInputV2")
                && has_unlike_clusters(input) =>
        {
            Ok(Some("TensorFlow takes the cores of the first cluster for those of all"))
        }
        (Ok(_), Answer::Rejected(_)) => {
            let unverified = reference.run(input, &[flag(step), "verify-each=false".into()])?;
            let is_made = matches!(unverified, Answer::Done(_));
            Ok(is_made.then_some("TensorFlow's result does not verify"))
        }
        (Ok(ours), Answer::Done(theirs)) if is(&executor::UPDATE_CONTROL_DEPENDENCIES) => {
            Ok(edges::find(theirs, ours))
        }
        (Ok(ours), Answer::Done(theirs)) if is(&executor::V1_ISLAND_COARSENING) => {
            edges::find_dropped(reference, theirs, ours)
        }
        (Ok(ours), Answer::Done(theirs)) if is(&device::PARALLEL_EXECUTE_TO_ISLANDS) => {
            edges::find_in_group_names(reference, theirs, ours)
        }
        (Ok(ours), Answer::Done(theirs)) if is(&tf::REMOVE_UNUSED_ARGUMENTS) => {
            let is_broken = has_broken_launch(theirs) && !has_broken_launch(ours);
            Ok(is_broken.then_some("TensorFlow changes a function and not what launches it"))
        }
        (Ok(_), Answer::Done(_)) if lifts.into_iter().any(is) => {
            lifting::find(reference, difference)
        }
        (Ok(ours), Answer::Done(theirs)) => constants::find(reference, input, theirs, ours),
        _ => Ok(None),
    }
}

/// Whether an `XlaLaunch` has another number of operands or results than its function.
fn has_broken_launch(text: &[u8]) -> bool {
    let Ok(module) = load(text) else { return false };
    module.bodies().any(|(_, ir)| {
        ir.snapshot_of(&[Tf::XlaLaunch]).into_iter().any(|op| {
            module.callee(ir, op, "function").is_some_and(|func| {
                module[func].func_inputs().len() != ir.operands(op).len()
                    || module[func].func_results().len() != ir.results(op).len()
            })
        })
    })
}

/// Whether two clusters of one function have different numbers of cores.
fn has_unlike_clusters(text: &[u8]) -> bool {
    let Ok(module) = load(text) else { return false };
    module.bodies().any(|(_, ir)| {
        let clusters = ir.snapshot_of(&[Tf::TPUReplicateMetadata]);
        let cores = |op| ir.attr(op, keys::NUM_CORES_PER_REPLICA);
        clusters.windows(2).any(|pair| cores(pair[0]) != cores(pair[1]))
    })
}
