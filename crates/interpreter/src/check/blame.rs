//! Traces a difference back through the original's values: to the first that the other program
//! does not compute, or to a race that leaves it open.

use super::difference::Difference;
use crate::rounding::Twins;
use crate::state::State;
use crate::trace::{Origin, Step, Trace};
use atoll_ir_core::collections::HashSet;
use atoll_ir_core::{Diagnostic, Loc};
use std::rc::Rc;

/// Which steps of a run depend on the outcome of its races, or on which of unequal copies is read.
pub(super) struct Doubt<'r> {
    racy: HashSet<&'r str>,
    steps: Vec<bool>,
    /// Whether a race chooses a branch, after which anything may differ.
    is_total: bool,
}

impl<'r> Doubt<'r> {
    pub(super) fn of(state: &'r State, racy: &'r [Rc<str>]) -> Doubt<'r> {
        let racy =
            HashSet::from_iter(racy.iter().chain(&state.trace.unequal_copies).map(|name| &**name));
        let mut steps = vec![false; state.trace.steps.len()];
        for resource in state.resources.iter().filter(|resource| racy.contains(&*resource.name)) {
            for step in resource.accesses.iter().filter_map(|access| access.event.origin) {
                steps[step as usize] = true;
            }
        }
        for (index, step) in state.trace.steps.iter().enumerate() {
            steps[index] |= step.sources.iter().any(|&source| steps[source as usize]);
        }
        let is_total = state.trace.decisions.iter().any(|&step| steps[step as usize]);
        Doubt { racy, steps, is_total }
    }

    pub(super) fn covers(&self, difference: &Difference) -> bool {
        let is_open = |origin: Origin| origin.is_some_and(|step| self.steps[step as usize]);
        let is_explained = match &difference.alike {
            Some((origins, kept)) => origins.iter().filter(|&&it| !is_open(it)).count() <= *kept,
            None => is_open(difference.origin),
        };
        self.is_total
            || is_explained
            || difference.variable.as_deref().is_some_and(|name| self.racy.contains(name))
    }
}

/// The error of `difference`, with the earliest step that leads to it through values which all
/// lack a twin in `other`. Values that a pass has merely folded away lead to ones that have twins.
pub(super) fn explain(difference: Difference, original: &Trace, other: &Trace) -> Diagnostic {
    let Some(last) = difference.origin else { return difference.error };
    let mut twins = Twins::default();
    for step in &other.steps {
        for &digest in &step.digests {
            twins.insert(digest, step.site.replica);
        }
    }
    let (mut first, mut pending, mut seen) = (last, vec![last], HashSet::new());
    while let Some(index) = pending.pop() {
        first = first.min(index);
        for &source in &original.steps[index as usize].sources {
            let step = &original.steps[source as usize];
            if seen.insert(source) && step.site.name != "tf.Const" && !has_twins(step, &twins) {
                pending.push(source);
            }
        }
    }
    let site = &original.steps[first as usize].site;
    if site.loc == *difference.error.loc() && site.loc != Loc::Unknown {
        return difference.error;
    }
    difference.error.note(&site.loc, format!("the first value that differs is that of {site}"))
}

/// Whether the other program computes all that `step` does, in the same replica.
fn has_twins(step: &Step, twins: &Twins<Option<u32>>) -> bool {
    step.digests.iter().all(|&digest| {
        let mut replicas = twins.identical(digest).peekable();
        match replicas.peek() {
            Some(_) => {
                replicas.any(|other| other.zip(step.site.replica).is_none_or(|(a, b)| a == b))
            }
            None => twins.near(digest).next().is_some(),
        }
    })
}
