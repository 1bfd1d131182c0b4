// RUN: --tf-executor-tpu-v1-island-coarsening

func.func @two_clusters(%x: tensor<f32>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %a, %c0 = tf_executor.island wraps "tf.Abs"(%x) {_replication_info = "one", _xla_compile_device_type = "TPU"} : (tensor<f32>) -> tensor<f32>
    %h, %c1 = tf_executor.island wraps "tf.Exp"(%x) : (tensor<f32>) -> tensor<f32>
    %b, %c2 = tf_executor.island wraps "tf.Mul"(%a, %h) {_replication_info = "one", _xla_compile_device_type = "TPU"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %g, %c3 = tf_executor.island wraps "tf.Neg"(%b) : (tensor<f32>) -> tensor<f32>
    %c, %c4 = tf_executor.island wraps "tf.Abs"(%g) {_replication_info = "two", _xla_compile_device_type = "TPU"} : (tensor<f32>) -> tensor<f32>
    %d, %c5 = tf_executor.island wraps "tf.Mul"(%c, %a) {_replication_info = "two", _xla_compile_device_type = "TPU"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tf_executor.fetch %d : tensor<f32>
  }
  return %out#0 : tensor<f32>
}

// -----
// Error: the cluster needs its own result, through an op of the host.
func.func @main(%x: tensor<f32>) {
  tf_executor.graph {
    %a, %0 = tf_executor.island wraps "tf.Abs"(%x) {_xla_compile_device_type = "TPU", _replication_info = "c"} : (tensor<f32>) -> tensor<f32>
    %b, %1 = tf_executor.island wraps "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
    %c, %2 = tf_executor.island wraps "tf.Exp"(%b) {_xla_compile_device_type = "TPU", _replication_info = "c"} : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch
  }
  return
}
// -----
// The V2 partitioned ops stay outside, and any island of several ops loses its identities.
!t = tensor<f32>
func.func @main(%x: !t) {
  tf_executor.graph {
    %h, %0 = tf_executor.island {
      %i = "tf.Identity"(%x) : (!t) -> !t
      %n = "tf.Neg"(%i) : (!t) -> !t
      tf_executor.yield %n : !t
    }
    %p, %1 = tf_executor.island wraps "tf.TPUPartitionedInputV2"(%x, %h) {partition_dims = []} : (!t, !t) -> !t
    %q, %2 = tf_executor.island wraps "tf.TPUPartitionedInput"(%x, %h) : (!t, !t) -> !t
    %a, %3 = tf_executor.island wraps "tf.Add"(%p, %q) {_xla_compile_device_type = "TPU", _replication_info = "c"} : (!t, !t) -> !t
    %o:2, %4 = tf_executor.island wraps "tf.TPUPartitionedOutputV2"(%a) {partition_dims = []} : (!t) -> (!t, !t)
    tf_executor.fetch
  }
  return
}
