//! Tells the compiler which variables it may lay out as it likes.

use super::candidates::{Step, Variable};
use crate::prelude::*;
use atoll_dialect_tpu::CompileMetadata;

/// Frees the layout of `variables`, and ties that of each to the output which is written to it.
pub(super) fn allow_sharding(ir: &mut Body, step: &Step, variables: &[Variable]) -> Result {
    if variables.is_empty() {
        return Ok(());
    }
    let malformed = |_| ir.error(step.compile, "has `metadata` that is not a compile metadata");
    let bytes = step.compile.metadata(ir).cloned().unwrap_or_default();
    let mut metadata = CompileMetadata::decode(&bytes).map_err(malformed)?;
    for &Variable { arg, .. } in variables {
        let missing = || ir.error(step.compile, format_args!("has no metadata for argument {arg}"));
        metadata.args.get_mut(arg).ok_or_else(missing)?.allows_xla_sharding = true;
    }
    for (arg, output) in std::iter::zip(step.execute.reads(ir), step.execute.updates(ir)) {
        if let Some(arg) = metadata.args.get_mut(arg as usize).filter(|arg| arg.allows_xla_sharding)
        {
            arg.result_with_same_sharding = output;
        }
    }
    step.compile.set_metadata(ir, metadata.encode());
    Ok(())
}
