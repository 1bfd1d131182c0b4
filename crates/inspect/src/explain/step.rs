//! Runs the bridge one pass at a time.

use atoll_ir_core::{Module, Result};
use atoll_passes::{Invocation, Pipeline, Runner};

/// Runs one pass, on one thread so that its remarks have a fixed order.
pub(super) fn run(step: &Invocation, module: &mut Module) -> Result {
    let mut pipeline = Pipeline::new();
    pipeline.push(step.clone());
    Runner::new().parallel(false).run(&pipeline, module)
}
