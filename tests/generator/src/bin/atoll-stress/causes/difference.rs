//! What a cause must explain.

use crate::reference::Answer;
use crate::trace::Outcome;
use atoll_passes::Invocation;

/// One step that gives Atoll and TensorFlow different outcomes.
pub(crate) struct Difference<'a> {
    pub step: &'a Invocation,
    pub input: &'a [u8],
    pub ours: &'a Outcome,
    pub theirs: &'a Answer,
}
