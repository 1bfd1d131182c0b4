//! Tells each embedding enqueue which TPU it feeds, from the replica that it came from.
//!
//! ```text
//! "tf.Enqueue..."() {_xla_replica_id = 3, device_ordinal = -1}
//!   =>   ... {device_ordinal = 1}    // with two TPUs
//! ```

use crate::prelude::*;
use atoll_dialect_tpu::Devices;
use atoll_ir_core::Key;

/// `--tf-replica-id-to-device-ordinal`.
pub static REPLICA_ID_TO_ORDINAL: Pass = Pass::per_function(
    "tf-replica-id-to-device-ordinal",
    "Sets the device ordinal of each embedding enqueue from its replica.",
    run,
);

/// On an op that was replicated, which replica it belongs to.
pub(super) const REPLICA_ID: Key = "_xla_replica_id";

/// The ordinal of an op that has not been given one.
const UNSET: i64 = -1;

const ENQUEUES: [Tf; 3] = [
    Tf::EnqueueTPUEmbeddingArbitraryTensorBatch,
    Tf::EnqueueTPUEmbeddingRaggedTensorBatch,
    Tf::EnqueueTPUEmbeddingSparseTensorBatch,
];

/// Whether the copies of `op` must know their replica.
pub(super) fn needs_replica_id(ir: &Body, op: Op) -> bool {
    Tf::of(ir, op).is_some_and(|kind| ENQUEUES.contains(&kind))
}

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    let enqueues = ir.snapshot_of(&ENQUEUES);
    let Some(&first) = enqueues.first() else { return Ok(()) };
    let devices = Devices::of(cx.module_attrs())
        .map_err(|error| ir.error(first, format_args!("has no device ordinal: {error}")))?;
    let tpus = devices.names().iter().filter(|name| name.kind == Some("TPU")).count() as i64;
    for op in enqueues {
        if ir.int_attr(op, keys::DEVICE_ORDINAL) != Some(UNSET) {
            continue;
        }
        if let Some(ordinal) = ir.int_attr(op, REPLICA_ID).and_then(|id| id.checked_rem(tpus)) {
            ir.set_attr(op, keys::DEVICE_ORDINAL, ordinal);
        }
    }
    Ok(())
}
