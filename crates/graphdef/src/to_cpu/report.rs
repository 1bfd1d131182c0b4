//! What the user of a converted model must know.

use atoll_ir_core::prelude::*;

/// What [`GraphFile::to_cpu`](crate::GraphFile::to_cpu) says about the model that it made.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct CpuReport {
    /// The placeholders that take the place of infeed.
    pub inputs: Vec<Transfer>,
    /// The tensors that take the place of outfeed.
    pub outputs: Vec<Transfer>,
    /// Where the model loses a write, as it does on a TPU.
    pub warnings: Vec<Diagnostic>,
}

/// A tensor that stands for one that went through infeed or outfeed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Transfer {
    /// The name to feed or fetch, such as `dequeue/infeed_0:0`.
    pub tensor: String,
    /// Its type, with the steps if it has them.
    pub ty: Type,
    /// Whether its op runs many times, so that the first dimension counts the steps.
    pub is_per_step: bool,
}

impl CpuReport {
    /// The MetaGraphs of one model mostly share their names.
    pub(super) fn drop_duplicates(&mut self) {
        for transfers in [&mut self.inputs, &mut self.outputs] {
            *transfers = Vec::from_iter(IndexSet::from_iter(transfers.drain(..)));
        }
        let mut seen = HashSet::new();
        self.warnings.retain(|warning| seen.insert(warning.message().to_owned()));
    }
}
