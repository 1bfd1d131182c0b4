// RUN: --tf-tpu-colocate-composite-resource-ops

func.func @f(%v: tensor<!tf_type.resource<tensor<4xf32>>>, %a: tensor<!tf_type.resource<tensor<4xf32>>>, %key: tensor<3x!tf_type.string>) {
  tf_device.replicate([%a, %a] as %own: tensor<!tf_type.resource<tensor<4xf32>>>, %v as %packed: tensor<!tf_type.resource<tensor<4xf32>>>) {n = 2 : i32, devices = {TPU_REPLICATED_CORE_0 = ["/device:TPU:0", "/device:TPU:1"]}} {
    %0 = "tf.ReadVariableOp"(%packed) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<4xf32>
    %1 = "tf.ReadVariableOp"(%own) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<4xf32>
    %2 = "tf_device.launch"() ({
      %3 = "tf.TPUExecute"(%0, %1, %key) : (tensor<4xf32>, tensor<4xf32>, tensor<3x!tf_type.string>) -> tensor<4xf32>
      tf_device.return %3 : tensor<4xf32>
    }) {device = "TPU_REPLICATED_CORE_0"} : () -> tensor<4xf32>
    "tf.AssignVariableOp"(%packed, %2) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
  }
  return
}
// -----
// An access in a launch is placed too, and once for each core.
!r = tensor<!tf_type.resource<tensor<f32>>>
!k = tensor<3x!tf_type.string>
func.func @f(%v: !r, %key: !k) {
  tf_device.replicate(%v as %packed: !r) {n = 2 : i32, devices = {TPU_REPLICATED_CORE_0 = ["/device:TPU:0", "/device:TPU:1"]}} {
    "tf_device.launch"() ({
      %0 = "tf.ReadVariableOp"(%packed) : (!r) -> tensor<f32>
      tf_device.return
    }) {device = "TPU_REPLICATED_HOST_0"} : () -> ()
    "tf_device.launch"() ({
      "tf.TPUExecute"(%key) : (!k) -> ()
      tf_device.return
    }) {device = "TPU_REPLICATED_CORE_0"} : () -> ()
    "tf_device.launch"() ({
      "tf.TPUExecute"(%key) : (!k) -> ()
      tf_device.return
    }) {device = "TPU_REPLICATED_CORE_1"} : () -> ()
  }
  return
}
