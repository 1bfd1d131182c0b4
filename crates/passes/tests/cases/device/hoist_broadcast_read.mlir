// RUN: --tf-hoist-broadcast-read
// Not a read in a region, nor one of a variable on a TPU, nor one after a write.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%v: !r {tf.device = "/device:CPU:0"}, %w: !r {tf.device = "/device:TPU:0"}, %u: !r {tf.device = "/device:CPU:0"}, %x: !t) {
  tf_device.replicate {n = 2 : i32} {
    %first = "tf.ReadVariableOp"(%v) : (!r) -> !t
    "tf_device.launch"() ({
      %a = "tf.ReadVariableOp"(%v) : (!r) -> !t
      "tf.Use"(%a) : (!t) -> ()
      tf_device.return
    }) {device = "A"} : () -> ()
    %b = "tf.ReadVariableOp"(%w) : (!r) -> !t
    "tf.AssignVariableOp"(%u, %x) : (!r, !t) -> ()
    %c = "tf.ReadVariableOp"(%u) : (!r) -> !t
    tf_device.return
  }
  return
}
