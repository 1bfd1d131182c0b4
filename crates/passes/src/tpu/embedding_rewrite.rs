//! Replaces the ops that receive embedding activations and send gradients with XLA's forms, which
//! share the deduplication data of their region.
//!
//! ```text
//! %a = "tf.RecvTPUEmbeddingActivations"()        %d = "tf.XlaRecvTPUEmbeddingDeduplicationData"()
//! "tf.SendTPUEmbeddingGradients"(%g)        =>   %a = "tf.XlaRecvTPUEmbeddingActivations"(%d)
//!                                                "tf.XlaSendTPUEmbeddingGradients"(%g, %d)
//! ```

use crate::prelude::*;
use atoll_ir_core::Key;
use atoll_ir_core::ops::OPERAND_SEGMENT_SIZES;

/// `--tf-rewrite-tpu-embedding-ops`.
pub static EMBEDDING_REWRITE: Pass = Pass::per_function(
    "tf-rewrite-tpu-embedding-ops",
    "Replaces the ops that receive embedding activations and send gradients with XLA's forms.",
    run,
);

/// The encoded configuration of the embedding tables.
const CONFIG: Key = "config";

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    // For each region, the op that receives and the op that sends.
    let mut regions: IndexMap<Region, [Option<Op>; 2]> = IndexMap::default();
    for op in ir.snapshot_of(&[Tf::RecvTPUEmbeddingActivations, Tf::SendTPUEmbeddingGradients]) {
        let Some(region) = ir.parent_region(op) else { continue };
        let is_send = ir.is(op, Tf::SendTPUEmbeddingGradients);
        if let Some(first) = regions.entry(region).or_default()[usize::from(is_send)].replace(op) {
            let error =
                ir.error(op, "is the second of its kind in one region; there can be only one");
            return Err(error.note(ir.loc(first), "the first is here"));
        }
    }
    for (region, [receive, send]) in regions {
        let Some(first) = receive.or(send) else { continue };
        let attrs = ir.attrs(first).filtered(|key, _| key == CONFIG);
        let (entry, ty) = (ir.blocks(region)[0], Type::scalar(types::variant(&[])));
        let mut b = ir.at_start(entry).located_as(first);
        let data = b.value(Tf::XlaRecvTPUEmbeddingDeduplicationData, &[], ty, attrs);
        if let Some(receive) = receive {
            ir.set_kind(receive, Tf::XlaRecvTPUEmbeddingActivations);
            ir.push_operand(receive, data);
        }
        if let Some(send) = send {
            let mut sizes =
                ir.attr(send, OPERAND_SEGMENT_SIZES).and_then(Attr::to_ints).unwrap_or_default();
            sizes.push(1);
            ir.set_kind(send, Tf::XlaSendTPUEmbeddingGradients);
            ir.push_operand(send, data);
            ir.set_attr(send, OPERAND_SEGMENT_SIZES, Attr::dense_array(Type::I32, &sizes));
        }
    }
    Ok(())
}
