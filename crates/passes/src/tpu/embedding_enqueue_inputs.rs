//! Tells each op that enqueues a batch for an embedding layer whether the layer is training, which
//! it is if the function also sends gradients for it.
//!
//! ```text
//! "tf.Enqueue…Batch"(%ids, %mode) {_tpu_embedding_layer = "a"}        %train = "tf.Const"() <"train">
//! "tf.Recv…Activations"() {_tpu_embedding_layer = "a"}           =>   "tf.Enqueue…Batch"(%ids, %train)
//! "tf.Send…Gradients"(%g) {_tpu_embedding_layer = "a"}                …
//! ```

use crate::prelude::*;
use atoll_dialect_tf::ops::Const;
use atoll_dialect_tpu::ops::{ENQUEUE_KINDS, set_enqueue_mode};
use atoll_ir_core::Key;

/// `--tf-tpu-update-embedding-enqueue-op-inputs`.
pub static EMBEDDING_ENQUEUE_INPUTS: Pass = Pass::per_function(
    "tf-tpu-update-embedding-enqueue-op-inputs",
    "Sets the mode of each embedding enqueue op to training or inference.",
    run,
);

/// The call of an embedding layer that an op belongs to.
const LAYER: Key = "_tpu_embedding_layer";

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let enqueues = by_layer(ir, &ENQUEUE_KINDS)?;
    let receives = by_layer(ir, &[Tf::RecvTPUEmbeddingActivations])?;
    let sends = by_layer(ir, &[Tf::SendTPUEmbeddingGradients])?;
    if enqueues.len() != receives.len() {
        let (enqueues, receives) = (enqueues.len(), receives.len());
        let message =
            format!("enqueues for {enqueues} embedding layer(s), but receives from {receives}");
        return Err(ir.error(ir.root(), message));
    }
    if let Some((layer, &op)) = enqueues.iter().find(|(layer, _)| !receives.contains_key(*layer)) {
        return Err(ir.error(
            op,
            format!("enqueues for the layer {layer:?}, whose activations nothing receives"),
        ));
    }

    for (layer, &op) in &enqueues {
        let mode = if sends.contains_key(layer) { "train" } else { "inference" };
        let mode = Dense::from_strings(Type::scalar(types::string()), [mode.into()]);
        let mode = Const::build(&mut ir.before(op), mode);
        set_enqueue_mode(ir, op, mode);
        // A string cannot come from the device.
        let mark = ir.bytes_attr(op, keys::OUTSIDE_COMPILATION).cloned();
        if let Some((constant, mark)) = ir.defining_op(mode).zip(mark) {
            ir.set_attr(constant, keys::OUTSIDE_COMPILATION, mark);
        }
    }
    for &op in enqueues.values().chain(receives.values()).chain(sends.values()) {
        ir.remove_attr(op, LAYER);
    }
    Ok(())
}

/// The one op of any of `kinds` that each layer has.
fn by_layer(ir: &Body, kinds: &[Tf]) -> Result<IndexMap<Bytes, Op>> {
    let mut ops = IndexMap::default();
    for op in ir.snapshot_of(kinds) {
        let Some(layer) = ir.bytes_attr(op, LAYER) else { continue };
        if let Some(first) = ops.insert(layer.clone(), op) {
            let error = ir.error(op, format!("repeats a step of the embedding layer {layer:?}"));
            let error = error.note(ir.loc(first), "the step is first taken here");
            return Err(error.help("give each call of an embedding layer a name of its own"));
        }
    }
    Ok(ops)
}
