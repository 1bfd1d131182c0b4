// RUN: --quant-convert-tpu-model-to-cpu
func.func @serve(%x: tensor<2xf32>, %y: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %core = "tf.TPUOrdinalSelector"() : () -> tensor<?xi32>
  %0 = "tf.TPUPartitionedCall"(%x, %core) {f = @on_tpu, autotuner_thresh = 0} : (tensor<2xf32>, tensor<?xi32>) -> tensor<2xf32>
  %1 = "tf.BatchFunction"(%0, %y) {f = @batched, operandSegmentSizes = array<i32: 1, 1>, batch_timeout_micros = 1, max_batch_size = 8, num_batch_threads = 2} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %2 = "tf.Identity"(%1) : (tensor<2xf32>) -> tensor<2xf32>
  %3 = "tf.Neg"(%2) : (tensor<2xf32>) -> tensor<2xf32>
  %4 = "tf.Neg"(%3) : (tensor<2xf32>) -> tensor<2xf32>
  return %2, %4 : tensor<2xf32>, tensor<2xf32>
}
func.func private @on_tpu(%x: tensor<2xf32>) -> tensor<2xf32> {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1} : () -> ()
  %status = "tf.TPUCompilationResult"() {_tpu_compilation_status = "c"} : () -> tensor<!tf_type.string>
  %in = "tf.TPUReplicatedInput"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %abs = "tf.Abs"(%in) {_tpu_replicate = "c", _xla_outside_compilation = "0", device = "/device:TPU_REPLICATED_CORE:0"} : (tensor<2xf32>) -> tensor<2xf32>
  %same = "tf.Identity"(%abs) {_tpu_replicate = "c"} : (tensor<2xf32>) -> tensor<2xf32>
  %out = "tf.TPUReplicatedOutput"(%same) : (tensor<2xf32>) -> tensor<2xf32>
  return %out : tensor<2xf32>
}
func.func private @batched(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %sum = "tf.AddV2"(%x, %y) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %sum : tensor<2xf32>
}

// -----

func.func @two_replicas(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %in = "tf.TPUReplicatedInput"(%x, %y) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %out:2 = "tf.TPUReplicatedOutput"(%in) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %out#1 : tensor<2xf32>
}

// -----

func.func @used_status() -> (tensor<!tf_type.string>, tensor<?xi32>) {
  %status = "tf.TPUCompilationResult"() : () -> tensor<!tf_type.string>
  %core = "tf.TPUOrdinalSelector"() : () -> tensor<?xi32>
  return %status, %core : tensor<!tf_type.string>, tensor<?xi32>
}

// -----
// Only the first replica's result is used.
func.func @first(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = "tf.TPUReplicatedInput"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %1 = "tf.Neg"(%0) : (tensor<f32>) -> tensor<f32>
  %2:2 = "tf.TPUReplicatedOutput"(%1) : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %2#0 : tensor<f32>
}
