//! The ops that talk to the embedding engine. Each `config` is the encoded description of its tables.

use atoll_dialect_tf::{Tf, tf_op};
use atoll_ir_core::{Body, Op, Value};

tf_op! {
    /// Hands the engine a batch of indices, given as sparse tensors.
    pub struct EnqueueSparseTensorBatch = EnqueueTPUEmbeddingSparseTensorBatch(sample_indices: List, embedding_indices: List, weights: List, mode) -> ();
    required table_ids: Ints;
}

tf_op! {
    /// Hands the engine a batch of indices, given as ragged tensors.
    pub struct EnqueueRaggedTensorBatch = EnqueueTPUEmbeddingRaggedTensorBatch(sample_splits: List, embedding_indices: List, weights: List, mode) -> ();
    required table_ids: Ints;
}

tf_op! {
    /// Hands the engine a batch of indices, each feature in the form that suits it.
    pub struct EnqueueArbitraryTensorBatch = EnqueueTPUEmbeddingArbitraryTensorBatch(samples: List, embedding_indices: List, weights: List, mode) -> ();
}

/// The kinds of op that hand the engine a batch of tensors.
pub const ENQUEUE_KINDS: [Tf; 3] = [
    Tf::EnqueueTPUEmbeddingSparseTensorBatch,
    Tf::EnqueueTPUEmbeddingRaggedTensorBatch,
    Tf::EnqueueTPUEmbeddingArbitraryTensorBatch,
];

/// Replaces the operand that says whether a batch is for training, if `op` is of the [`ENQUEUE_KINDS`].
pub fn set_enqueue_mode(ir: &mut Body, op: Op, mode: Value) {
    if let Some(enqueue) = ir.cast::<EnqueueSparseTensorBatch>(op) {
        enqueue.set_mode(ir, mode);
    } else if let Some(enqueue) = ir.cast::<EnqueueRaggedTensorBatch>(op) {
        enqueue.set_mode(ir, mode);
    } else if let Some(enqueue) = ir.cast::<EnqueueArbitraryTensorBatch>(op) {
        enqueue.set_mode(ir, mode);
    }
}

tf_op! {
    /// The embeddings of the batch that was enqueued.
    pub struct RecvActivations = RecvTPUEmbeddingActivations() -> (activations: List);
    required config: Bytes;
}

tf_op! {
    /// Updates the tables from the gradients of the activations.
    pub struct SendGradients = SendTPUEmbeddingGradients(gradients: List, learning_rates: List) -> ();
    required config: Bytes;
}

tf_op! {
    /// Says which indices of the batch are repeats, for XLA's forms of receiving and sending.
    pub struct XlaRecvDeduplicationData = XlaRecvTPUEmbeddingDeduplicationData() -> (data);
    required config: Bytes;
}

tf_op! {
    /// XLA's form of [`RecvActivations`].
    pub struct XlaRecvActivations = XlaRecvTPUEmbeddingActivations(deduplication_data) -> (activations: List);
    required config: Bytes;
}

tf_op! {
    /// XLA's form of [`SendGradients`].
    pub struct XlaSendGradients = XlaSendTPUEmbeddingGradients(gradients: List, learning_rates: List, deduplication_data) -> ();
    required config: Bytes;
}
