// RUN: --tf-executor-tpu-v1-island-outlining

func.func @main(%x: tensor<f32>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %a, %c0 = tf_executor.island {
      "tf.TPUReplicateMetadata"() {_replication_info = "one", _xla_compile_device_type = "TPU", num_replicas = 1} : () -> ()
      %0 = "tf.Apply"(%x) {_replication_info = "one", _xla_compile_device_type = "TPU", f = @helper} : (tensor<f32>) -> tensor<f32>
      tf_executor.yield %0 : tensor<f32>
    }
    %b, %c1 = tf_executor.island {
      "tf.TPUReplicateMetadata"() {_replication_info = "two", _xla_compile_device_type = "TPU", num_replicas = 1} : () -> ()
      %0 = "tf.Apply"(%a) {_replication_info = "two", _xla_compile_device_type = "TPU", f = @helper} : (tensor<f32>) -> tensor<f32>
      tf_executor.yield %0 : tensor<f32>
    }
    tf_executor.fetch %b : tensor<f32>
  }
  return %out#0 : tensor<f32>
}
func.func @helper() {
  return
}

// -----
// Error: the islands are outlined already.
module {
  module @_tpu_v1_compat_outlined {
  }
}
