// RUN: --tf-rewrite-tpu-embedding-ops
func.func @main(%ids: tensor<64xi32>, %mode: tensor<!tf_type.string>, %gradient: tensor<4xf32>) {
  %found = "tf.RecvTPUEmbeddingActivations"() {_tpu_embedding_layer = "words", config = "tables"} : () -> tensor<4xf32>
  "tf.SendTPUEmbeddingGradients"(%gradient) {_tpu_embedding_layer = "words", config = "tables", operandSegmentSizes = array<i32: 1, 0>} : (tensor<4xf32>) -> ()
  return
}
// -----
func.func @main(%ids: tensor<64xi32>, %mode: tensor<!tf_type.string>, %gradient: tensor<4xf32>) {
  "tf.SendTPUEmbeddingGradients"(%gradient) {_tpu_embedding_layer = "words", config = "tables", operandSegmentSizes = array<i32: 1, 0>} : (tensor<4xf32>) -> ()
  return
}
// -----
func.func @main(%ids: tensor<64xi32>, %mode: tensor<!tf_type.string>, %gradient: tensor<4xf32>) {
  "tf.SendTPUEmbeddingGradients"(%gradient) {_tpu_embedding_layer = "words", config = "tables", operandSegmentSizes = array<i32: 1, 0>} : (tensor<4xf32>) -> ()
  "tf.SendTPUEmbeddingGradients"(%gradient) {_tpu_embedding_layer = "words", config = "tables", operandSegmentSizes = array<i32: 1, 0>} : (tensor<4xf32>) -> ()
  return
}
