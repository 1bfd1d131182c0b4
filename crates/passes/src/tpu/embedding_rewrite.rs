//! Replaces the ops that receive embedding activations and send gradients with XLA's forms, which
//! share the deduplication data of their region.
//!
//! ```text
//! %a = "tf.RecvTPUEmbeddingActivations"()        %d = "tf.XlaRecvTPUEmbeddingDeduplicationData"()
//! "tf.SendTPUEmbeddingGradients"(%g)        =>   %a = "tf.XlaRecvTPUEmbeddingActivations"(%d)
//!                                                "tf.XlaSendTPUEmbeddingGradients"(%g, %d)
//! ```

use crate::prelude::*;
use atoll_dialect_tpu::ops::{
    RecvActivations, SendGradients, XlaRecvActivations, XlaRecvDeduplicationData, XlaSendGradients,
};
use atoll_ir_core::ops::OPERAND_SEGMENT_SIZES;

/// `--tf-rewrite-tpu-embedding-ops`.
pub static EMBEDDING_REWRITE: Pass = Pass::per_function(
    "tf-rewrite-tpu-embedding-ops",
    "Replaces the ops that receive embedding activations and send gradients with XLA's forms.",
    run,
);

/// The ops of one region that talk to the embedding engine.
#[derive(Default)]
struct Transfers {
    receive: Option<RecvActivations>,
    send: Option<SendGradients>,
}

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let mut regions: IndexMap<Region, Transfers> = IndexMap::default();
    for op in ir.snapshot_of(&[RecvActivations::DEF, SendGradients::DEF]) {
        let Some(region) = ir.parent_region(op) else { continue };
        let transfers = regions.entry(region).or_default();
        let earlier = match ir.cast::<SendGradients>(op) {
            Some(send) => transfers.send.replace(send).map(View::op),
            None => transfers.receive.replace(RecvActivations::assume(op)).map(View::op),
        };
        if let Some(first) = earlier {
            let error =
                ir.error(op, "is the second of its kind in one region; there can be only one");
            return Err(error.note(ir.loc(first), "the first is here"));
        }
    }
    for (region, Transfers { receive, send }) in regions {
        let (first, config) = match (receive, send) {
            (Some(receive), _) => (receive.op(), receive.config(ir)),
            (None, Some(send)) => (send.op(), send.config(ir)),
            (None, None) => continue,
        };
        let config = config.cloned().unwrap_or_default();
        let (entry, ty) = (ir.blocks(region)[0], Type::scalar(types::variant(&[])));
        let b = &mut ir.at_start(entry).located_as(first);
        let data = XlaRecvDeduplicationData::build(b, ty, config).data(b);
        if let Some(receive) = receive {
            ir.set_kind(receive, XlaRecvActivations::DEF);
            ir.push_operand(receive, data);
        }
        if let Some(send) = send {
            let sizes = [send.gradients(ir).len() as i64, send.learning_rates(ir).len() as i64, 1];
            ir.set_kind(send, XlaSendGradients::DEF);
            ir.push_operand(send, data);
            ir.set_attr(send, OPERAND_SEGMENT_SIZES, Attr::dense_array(Type::I32, &sizes));
        }
    }
    Ok(())
}
