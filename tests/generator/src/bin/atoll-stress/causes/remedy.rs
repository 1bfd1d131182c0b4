//! Shows a cause by taking its trigger out of the input, after which both must agree.

use super::difference::Difference;
use crate::reference::{Answer, Reference};
use crate::trace::flag;
use atoll_generator::checks::{generic, load};
use atoll_ir_core::Module;
use atoll_passes::{Pipeline, Runner};
use std::io;

/// Takes a trigger out of a module.
pub(super) type Remedy = fn(&mut Module);

/// The first of `causes` whose remedies end the difference.
pub(super) fn find(
    reference: &mut Reference,
    difference: &Difference<'_>,
    causes: &[(&[Remedy], &'static str)],
) -> io::Result<Option<&'static str>> {
    let mut pipeline = Pipeline::new();
    pipeline.push(difference.step.clone());
    for &(remedies, cause) in causes {
        let Ok(mut module) = load(difference.input) else { break };
        for remedy in remedies {
            remedy(&mut module);
        }
        let input = generic(&module);
        if input != difference.input
            && Runner::new().run(&pipeline, &mut module).is_ok()
            && let Answer::Done(theirs) = reference.run(&input, &[flag(difference.step)])?
            && reference.difference(&theirs, &generic(&module))?.is_none()
        {
            return Ok(Some(cause));
        }
    }
    Ok(None)
}
