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

// -----
// The loop gives the variable its own value, so nothing is written. Its result takes the body's type.
!v = tensor<!tf_type.resource<tensor<f32>>>
func.func @main(%v: !v, %p: tensor<i1>) {
  %0:2 = "tf.While"(%v, %p) {cond = @cond, body = @body, is_stateless = false} : (!v, tensor<i1>) -> (!v, tensor<*xi1>)
  "tf.Use"(%0#1) : (tensor<*xi1>) -> ()
  return
}
func.func private @cond(%v: !v, %p: tensor<i1>) -> tensor<i1> {
  return %p : tensor<i1>
}
func.func private @body(%v: !v, %p: tensor<i1>) -> (!v, tensor<i1>) {
  %0 = "tf.ReadVariableOp"(%v) : (!v) -> tensor<f32>
  "tf.AssignVariableOp"(%v, %0) : (!v, tensor<f32>) -> ()
  return %v, %p : !v, tensor<i1>
}

// -----
// An island needs the very type of its identity, which stays.
func.func @main(%x: tensor<f32>) {
  tf_executor.graph {
    %y, %0 = tf_executor.island wraps "tf.Identity"(%x) : (tensor<f32>) -> tensor<*xf32>
    tf_executor.fetch
  }
  return
}

// -----
// Error: two blocks.
func.func @main() {
  cf.br ^next
^next:
  return
}

// -----
// What an `XlaLaunch` runs is left as it is.
func.func @main(%x: tensor<f32>) {
  %0 = "tf.XlaLaunch"(%x) {function = @f, operandSegmentSizes = array<i32: 0, 1, 0>} : (tensor<f32>) -> tensor<f32>
  return
}
func.func private @f(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Identity"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
