// RUN: --tf-resource-op-lifting-for-main-function
func.func @main(%v: tensor<!tf_type.resource<tensor<4xf32>>>, %x: tensor<4xf32>) {
  "tf.StatefulPartitionedCall"(%v, %x) {f = @store, config = "", config_proto = "", executor_type = ""} : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
  return
}
func.func private @store(%v: tensor<!tf_type.resource<tensor<4xf32>>>, %x: tensor<4xf32>) {
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
  return
}

// -----
// The reads and writes come in TensorFlow's order.
!v = tensor<!tf_type.resource<tensor<f32>>>
func.func @main(%a: !v, %b: !v, %c: !v, %x: tensor<f32>, %p: tensor<i1>) {
  "tf.If"(%p, %a, %b, %c, %x) {then_branch = @store, else_branch = @skip, is_stateless = false} : (tensor<i1>, !v, !v, !v, tensor<f32>) -> ()
  return
}
func.func private @store(%a: !v, %b: !v, %c: !v, %x: tensor<f32>) {
  "tf.AssignVariableOp"(%a, %x) : (!v, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%b, %x) : (!v, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%c, %x) : (!v, tensor<f32>) -> ()
  return
}
func.func private @skip(%a: !v, %b: !v, %c: !v, %x: tensor<f32>) {
  return
}

// -----
// What only a cluster calls is left for the cluster's own lifting.
!v = tensor<!tf_type.resource<tensor<f32>>>
func.func @main(%v: !v) {
  "tf_device.cluster"() ({
    "tf.StatefulPartitionedCall"(%v) {f = @outer, config = "", config_proto = "", executor_type = ""} : (!v) -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @outer(%v: !v) {
  "tf.StatefulPartitionedCall"(%v) {f = @inner, config = "", config_proto = "", executor_type = ""} : (!v) -> ()
  return
}
func.func private @inner(%v: !v) {
  return
}
