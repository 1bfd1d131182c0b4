//! The pass manager: what a pass is, how passes are listed, and the loop that runs them.

mod context;
pub(crate) mod error;
pub(crate) mod options;
mod pass;
mod pipeline;
mod runner;
mod values;

pub use context::{Context, ReadFile};
pub use error::PipelineError;
pub use options::PassOption;
pub use pass::Pass;
pub use pipeline::{Invocation, Pipeline};
pub use runner::{Observer, Runner};
pub use values::StoredValues;
