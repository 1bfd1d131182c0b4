// RUN: --tf-hoist-replicate-invariant-resource-writes

// The writes keep their order, and the last one takes the first new result.
!v = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%a: !v, %b: !v) {
  tf_device.replicate {n = 2 : i32} {
    %x:2 = "tf.A"() : () -> (tensor<f32>, tensor<f32>)
    "tf.AssignVariableOp"(%a, %x#0) : (!v, tensor<f32>) -> ()
    "tf.AssignVariableOp"(%b, %x#1) : (!v, tensor<f32>) -> ()
    tf_device.return
  }
  return
}
