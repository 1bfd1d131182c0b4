//! The pass manager: what a pass is, how passes are named and listed, and the loop that runs them.

mod catalog;
mod context;
mod pass;
mod pipeline;
mod runner;

pub use catalog::{Catalog, PipelineError};
pub use context::Context;
pub use pass::{Pass, PassOption};
pub use pipeline::{Invocation, Pipeline};
pub use runner::{Observer, Runner};
