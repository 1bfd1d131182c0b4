// RUN: --tf-extract-tpu-copy-with-dynamic-shape-op
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"]} {
func.func @main(%raw: tensor<64xi32>, %length: tensor<i32>) -> tensor<64xi32> {
  %ids = "tf_device.launch"() ({
    %0 = "tf.Abs"(%raw) : (tensor<64xi32>) -> tensor<64xi32>
    %1 = "tf.TPUCopyWithDynamicShape"(%0, %length) {operandSegmentSizes = array<i32: 1, 1>} : (tensor<64xi32>, tensor<i32>) -> tensor<64xi32>
    tf_device.return %1 : tensor<64xi32>
  }) {device = "TPU_REPLICATED_HOST_0"} : () -> tensor<64xi32>
  return %ids : tensor<64xi32>
}
}
// -----
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"]} {
func.func @main(%raw: tensor<64xi32>, %length: tensor<i32>) -> tensor<64xi32> {
  %ids = "tf_device.launch"() ({
    %0 = "tf.Abs"(%raw) : (tensor<64xi32>) -> tensor<64xi32>
    %1 = "tf.TPUCopyWithDynamicShape"(%0, %length) {operandSegmentSizes = array<i32: 1, 1>} : (tensor<64xi32>, tensor<i32>) -> tensor<64xi32>
    tf_device.return %1 : tensor<64xi32>
  }) {device = "/job:far/device:CPU:7"} : () -> tensor<64xi32>
  return %ids : tensor<64xi32>
}
}
