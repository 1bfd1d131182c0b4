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
    for cluster in ir.snapshot::<Cluster>() {
        for op in ir.nested(cluster).collect::<Vec<_>>() {
            for key in [keys::REPLICATION_INFO, keys::COMPILE_DEVICE_TYPE, keys::CLASS] {
                ir.remove_attr(op, key);
            }
            // A logical core says where in the replica an op runs, which the cluster does not.
            let device = ir.bytes_attr(op, keys::DEVICE).filter(|_| !ir.isa::<Launch>(op));
            if device.is_some_and(|it| !it.to_str_lossy().contains("TPU_REPLICATED_CORE")) {
                ir.remove_attr(op, keys::DEVICE);
            }
        }
    }
    Ok(())
}
