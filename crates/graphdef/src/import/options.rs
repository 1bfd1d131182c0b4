//! Which part of a graph is imported, and how it takes and gives its tensors.

use super::feed::Feed;

/// Which part of a graph becomes the entry function. By default all of it does, with no arguments
/// or results, as in `tf-mlir-translate`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The tensors that become arguments.
    pub feeds: Vec<Feed>,
    /// The tensors that become results, each as `node` or `node:1`.
    pub fetches: Vec<String>,
    /// The nodes that must run.
    pub control_outputs: Vec<String>,
    /// Whether `_Arg` and `_Retval` nodes give the arguments and results.
    pub as_function: bool,
    /// Whether to leave out the nodes that no fetch or control output needs. If no node is named
    /// at all, none is left out.
    pub prune: bool,
    /// Whether to work out what is not given above. Arguments are then the `_Arg` nodes, the inputs
    /// of a signature, or the placeholders; results are the `_Retval` nodes, the outputs of the
    /// signature, or the tensors that nothing reads; control outputs are the stateful nodes.
    /// Functions then keep their names, where TensorFlow adds a digit.
    pub infer: bool,
    /// The tags of the MetaGraph to read, if a SavedModel has several.
    pub tags: Vec<String>,
    /// The signature to read, if not all.
    pub signature: Option<String>,
}

impl ImportOptions {
    pub(super) fn has_feeds_or_fetches(&self) -> bool {
        !self.feeds.is_empty() || !self.fetches.is_empty()
    }

    /// Whether the arguments and results are given here, so that no signature is meant.
    pub(crate) fn gives_boundary(&self) -> bool {
        self.as_function || self.has_feeds_or_fetches()
    }
}

/// How a graph takes and gives its tensors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Boundary {
    /// Through `_Arg` and `_Retval` nodes, as a function does.
    #[default]
    Arguments,
    /// Through placeholders and the names of nodes, as a session does.
    Placeholders,
    /// The same, where the edges already say what each output needs. It then waits for no other effect.
    Session,
}
