// RUN: --tf-tpu-update-embedding-enqueue-op-inputs
func.func @main(%ids: tensor<64xi32>, %mode: tensor<!tf_type.string>, %gradient: tensor<4xf32>) {
  "tf.EnqueueTPUEmbeddingSparseTensorBatch"(%ids, %ids, %gradient, %mode) {table_ids = [0], _tpu_embedding_layer = "words", device_ordinal = -1 : i64} : (tensor<64xi32>, tensor<64xi32>, tensor<4xf32>, tensor<!tf_type.string>) -> ()
  %found = "tf.RecvTPUEmbeddingActivations"() {_tpu_embedding_layer = "words", config = "tables"} : () -> tensor<4xf32>
  "tf.SendTPUEmbeddingGradients"(%gradient) {_tpu_embedding_layer = "words", config = "tables", operandSegmentSizes = array<i32: 1, 0>} : (tensor<4xf32>) -> ()
  return
}
// -----
func.func @main(%ids: tensor<64xi32>, %mode: tensor<!tf_type.string>, %gradient: tensor<4xf32>) {
  "tf.EnqueueTPUEmbeddingSparseTensorBatch"(%ids, %ids, %gradient, %mode) {table_ids = [0], _tpu_embedding_layer = "words", device_ordinal = -1 : i64} : (tensor<64xi32>, tensor<64xi32>, tensor<4xf32>, tensor<!tf_type.string>) -> ()
  %found = "tf.RecvTPUEmbeddingActivations"() {_tpu_embedding_layer = "words", config = "tables"} : () -> tensor<4xf32>
  return
}
// -----
func.func @main(%ids: tensor<64xi32>, %mode: tensor<!tf_type.string>, %gradient: tensor<4xf32>) {
  "tf.EnqueueTPUEmbeddingSparseTensorBatch"(%ids, %ids, %gradient, %mode) {table_ids = [0], _tpu_embedding_layer = "words", device_ordinal = -1 : i64} : (tensor<64xi32>, tensor<64xi32>, tensor<4xf32>, tensor<!tf_type.string>) -> ()
  return
}
