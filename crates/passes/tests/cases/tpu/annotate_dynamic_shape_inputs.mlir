// RUN: --tf-tpu-annotate-dynamic-shape-inputs
func.func @main(%ids: tensor<64xi32>, %other: tensor<64xi32>) -> tensor<64xi32> {
  %marked = "tf_device.launch"() ({
    %0 = "tf.TPUAnnotateTensorsWithDynamicShape"(%ids) : (tensor<64xi32>) -> tensor<64xi32>
    tf_device.return %0 : tensor<64xi32>
  }) {device = "TPU_REPLICATED_HOST_0"} : () -> tensor<64xi32>
  %out = "tf_device.cluster_func"(%other, %marked) {_replication_info = "step", func = @step} : (tensor<64xi32>, tensor<64xi32>) -> tensor<64xi32>
  return %out : tensor<64xi32>
}
func.func private @step(%fixed: tensor<64xi32>, %bounded: tensor<64xi32>) -> tensor<64xi32> {
  return %fixed : tensor<64xi32>
}

// -----
// Error: a scalar has no size to bound.
func.func @main(%x: tensor<f32>) {
  %0 = "tf.TPUAnnotateTensorsWithDynamicShape"(%x) : (tensor<f32>) -> tensor<f32>
  "tf_device.cluster_func"(%0) {_replication_info = "c", func = @f} : (tensor<f32>) -> ()
  return
}
func.func private @f(%x: tensor<f32>) {
  return
}
