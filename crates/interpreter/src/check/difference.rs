//! What comparing two runs gives.

use crate::trace::Origin;
use atoll_ir_core::Diagnostic;
use std::rc::Rc;

/// A value or an effect that is not the same in both runs.
pub(super) struct Difference {
    pub(super) error: Diagnostic,
    /// The step of the original that made it.
    pub(super) origin: Origin,
    /// The variable that holds it.
    pub(super) variable: Option<Rc<str>>,
    /// For a lost effect: the steps of the original that have one like it, and how many of those
    /// the other program has. There is no telling which are the lost ones.
    pub(super) alike: Option<(Vec<Origin>, usize)>,
}

impl Difference {
    pub(super) fn new(error: Diagnostic, origin: Origin) -> Difference {
        Difference { error, origin, variable: None, alike: None }
    }
}

/// How much was compared.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) results: usize,
    pub(super) variables: usize,
    pub(super) effects: usize,
    /// Results and variables that have nothing but NaN, and so agree whatever led to them.
    pub(super) nans: usize,
    /// Copies of packed and partitioned variables that only the original has.
    pub(super) copies: usize,
    pub(super) is_rounded: bool,
}

impl Tally {
    /// Each value is counted once, on the first set of inputs.
    pub(super) fn add(&mut self, other: Tally, is_first_trial: bool) {
        self.is_rounded |= other.is_rounded;
        if is_first_trial {
            self.results += other.results;
            self.variables += other.variables;
            self.effects += other.effects;
            self.nans += other.nans;
            self.copies += other.copies;
        }
    }
}

#[derive(Default)]
pub(super) struct Comparison {
    pub(super) differences: Vec<Difference>,
    /// What is wrong whatever the values are: races, lost order, other devices.
    pub(super) faults: Vec<Diagnostic>,
    /// The resources that the original itself has a race on.
    pub(super) racy: Vec<Rc<str>>,
    pub(super) tally: Tally,
}
