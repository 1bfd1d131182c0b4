//! Tells the compiler which variables it may lay out as it likes.

use super::candidates::{Step, Variable};
use crate::prelude::*;
use atoll_dialect_tf::wire::{Malformed, Writer, fields};
use atoll_dialect_tpu::CompileMetadata;
use atoll_dialect_tpu::ops::{Compile, ExecuteAndUpdate};

/// The numbers of the fields `args` and, in each of those, `retval_index_for_sharding`.
const ARGS: u32 = 1;
const OUTPUT_WITH_SAME_SHARDING: u32 = 8;

/// Frees the layout of `variables`, and ties that of each to the output which is written to it.
pub(super) fn allow_sharding(ir: &mut Body, step: &Step, variables: &[Variable]) -> Result {
    if variables.is_empty() {
        return Ok(());
    }
    let malformed = |_| ir.error(step.compile, "has `metadata` that is not a compile metadata");
    let bytes = ir.bytes_attr(step.compile, Compile::METADATA).cloned().unwrap_or_default();
    let mut metadata = CompileMetadata::decode(&bytes).map_err(malformed)?;
    for &Variable { arg, .. } in variables {
        let missing = || ir.error(step.compile, format_args!("has no metadata for argument {arg}"));
        metadata.args.get_mut(arg).ok_or_else(missing)?.allows_xla_sharding = true;
    }
    let list = |key| ir.attr(step.execute, key).and_then(Attr::to_ints).unwrap_or_default();
    let is_free =
        |arg: i64| metadata.args.get(arg as usize).is_some_and(|it| it.allows_xla_sharding);
    let updates = std::iter::zip(list(ExecuteAndUpdate::READS), list(ExecuteAndUpdate::UPDATES));
    let outputs = updates.filter(|&(arg, _)| is_free(arg)).collect();
    let bytes = tie_outputs(&metadata.encode(), &outputs).map_err(malformed)?;
    ir.set_attr(step.compile, Compile::METADATA, Bytes::from(bytes));
    Ok(())
}

/// Sets, for the arguments that are keys of `outputs`, the output that shares their layout.
fn tie_outputs(
    metadata: &[u8],
    outputs: &HashMap<i64, i64>,
) -> std::result::Result<Vec<u8>, Malformed> {
    let (mut w, mut arg) = (Writer::new(), -1);
    for field in fields(metadata) {
        let field = field?;
        arg += i64::from(field.number == ARGS);
        let Some(&output) = outputs.get(&arg).filter(|_| field.number == ARGS) else {
            w.field(field);
            continue;
        };
        let old = fields(field.bytes()?).flatten();
        w.message(ARGS, |w| {
            old.clone()
                .filter(|it| it.number < OUTPUT_WITH_SAME_SHARDING)
                .for_each(|it| w.field(it));
            w.nonzero(OUTPUT_WITH_SAME_SHARDING, output);
            old.filter(|it| it.number > OUTPUT_WITH_SAME_SHARDING).for_each(|it| w.field(it));
        });
    }
    Ok(w.finish())
}
