//! Dissolves each launch, and gives its device to the `tf` ops that were inside.
//!
//! ```text
//! %y = launch {device = "/CPU:0"} {   =>   %y = "tf.Abs"(%x) {device = "/CPU:0"}
//!   "tf.Abs"(%x)
//! }
//! ```

use super::islands::{self, LEGACY_GRAPH_EXPORT};
use crate::prelude::*;
use atoll_dialect_device::Launch;
use atoll_dialect_executor::Island;
use atoll_dialect_tf::ops::is_tf_op;

/// `--tf-launch-to-device-attribute`.
pub static LAUNCH_TO_ATTRIBUTE: Pass = Pass::per_function(
    "tf-launch-to-device-attribute",
    "Replaces each launch with its ops, which take its device as an attribute.",
    run,
)
.with_options(&[LEGACY_GRAPH_EXPORT]);

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    let (mut inner, mut cache) = (Vec::new(), MergeCache::default());
    for launch in ir.snapshot::<Launch>() {
        super::shared::expect_results_returned(ir, launch.op())?;
        inner.clear();
        inner.extend(ir.nested_post(launch).filter(|&op| is_tf_op(ir, op)));
        for &op in &inner {
            expect_no_other_device(ir, op, launch)?;
            ir.set_attrs(op, cache.apply(ir.attrs(op), ir.attrs(launch)));
        }
        ir.dissolve(launch);
    }
    if !cx.flag(&LEGACY_GRAPH_EXPORT) {
        for island in ir.snapshot::<Island>() {
            crate::executor::islands::fill_if_empty(ir, island)?;
            if islands::needs_splitting(ir, ir.body(island)) {
                islands::split(ir, island);
            }
        }
    }
    Ok(())
}

fn expect_no_other_device(ir: &Body, op: Op, launch: Launch) -> Result {
    let wanted = launch.device(ir);
    match ir.attr(op, keys::DEVICE) {
        None => Ok(()),
        Some(Attr::Str(device)) if device.is_empty() || device == wanted => Ok(()),
        Some(device) => Err(ir
            .error(launch, format_args!("is on \"{wanted}\", but holds an op on {device:?}"))
            .note(ir.loc(op), "this is the op")
            .help("remove the op's `device`, or move it out of the launch")),
    }
}

/// Remembers the last attributes made, as the launches of one replica often hold alike ops.
#[derive(Default)]
struct MergeCache {
    op: Dict,
    launch: Dict,
    merged: Dict,
}

impl MergeCache {
    /// The attributes `op`, with what they inherit from those of a launch.
    fn apply(&mut self, op: &Dict, launch: &Dict) -> Dict {
        if (op.identity(), launch.identity()) != (self.op.identity(), self.launch.identity()) {
            let is_inherited = |key| {
                [keys::DEVICE, keys::PARALLEL_EXECUTION_IDS, keys::ICI_WEIGHT_DISTRIBUTION]
                    .contains(&key)
            };
            let merged = if launch.iter().all(|(key, _)| is_inherited(key)) {
                op.merged(launch)
            } else {
                op.merged(&launch.filtered(|key, _| is_inherited(key)))
            };
            *self = MergeCache { op: op.clone(), launch: launch.clone(), merged };
        }
        self.merged.clone()
    }
}
