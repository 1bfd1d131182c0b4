//! Undoes clustering: each cluster gives way to its ops.
//!
//! ```text
//! %y = cluster { "tf.Abs"(%x) }   =>   %y = "tf.Abs"(%x)
//! ```

use crate::prelude::*;
use atoll_dialect_device::Cluster;

/// `--tf-xla-inline-device-ops`.
pub static XLA_INLINE_DEVICE_OPS: Pass =
    Pass::per_body("tf-xla-inline-device-ops", "Replaces each cluster with its ops.", run);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for cluster in ir.snapshot::<Cluster>() {
        super::shared::expect_results_returned(ir, cluster.op())?;
        ir.dissolve(cluster);
    }
    Ok(())
}
