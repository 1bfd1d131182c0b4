//! Removes from the ops inside a cluster the attributes that the cluster now stands for.
//!
//! ```text
//! cluster { "tf.Abs"(%x) {_replication_info = "c", device = "/TPU:0"} }
//!   =>   cluster { "tf.Abs"(%x) }
//! ```

use crate::prelude::*;
use atoll_dialect_device::{Cluster, Launch};

/// `--tf-tpu-cleanup-cluster-attributes`.
pub static CLEANUP_CLUSTER_ATTRIBUTES: Pass = Pass::per_body(
    "tf-tpu-cleanup-cluster-attributes",
    "Removes replication, colocation and device attributes from the ops inside clusters.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let is_stale = |ir: &Body, op: Op, key, value: &Attr| match key {
        keys::REPLICATION_INFO | keys::COMPILE_DEVICE_TYPE | keys::CLASS => true,
        keys::DEVICE if !ir.isa::<Launch>(op) => {
            value.as_bytes().is_some_and(|it| !it.to_str_lossy().contains("TPU_REPLICATED_CORE"))
        }
        _ => false,
    };
    for cluster in ir.snapshot::<Cluster>() {
        let has_stale =
            |&op: &Op| ir.attrs(op).iter().any(|(key, value)| is_stale(ir, op, key, value));
        for op in ir.nested(cluster).filter(has_stale).collect::<Vec<_>>() {
            ir.set_attrs(op, ir.attrs(op).filtered(|key, value| !is_stale(ir, op, key, value)));
        }
    }
    Ok(())
}
