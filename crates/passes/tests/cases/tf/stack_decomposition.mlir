// RUN: --tf-stack-ops-decomposition
// A push in a callee tells the element type.
func.func @main(%x: tensor<2xi32>) {
  %n = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %s = "tf.StackV2"(%n) {elem_type = i32} : (tensor<i32>) -> tensor<!tf_type.resource>
  %t = "tf.Identity"(%s) : (tensor<!tf_type.resource>) -> tensor<!tf_type.resource>
  "tf.StatefulPartitionedCall"(%t, %x) {f = @push, config = "", config_proto = "", executor_type = ""} : (tensor<!tf_type.resource>, tensor<2xi32>) -> ()
  return
}
func.func private @push(%s: tensor<!tf_type.resource>, %x: tensor<2xi32>) {
  %0 = "tf.StackPushV2"(%s, %x) : (tensor<!tf_type.resource>, tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// A callee with a stack of its own.
func.func @main(%x: tensor<i32>) {
  "tf.StatefulPartitionedCall"(%x) {f = @own, config = "", config_proto = "", executor_type = ""} : (tensor<i32>) -> ()
  return
}
func.func @own(%x: tensor<i32>) {
  %n = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %s = "tf.StackV2"(%n) {elem_type = i32} : (tensor<i32>) -> tensor<!tf_type.resource>
  %0 = "tf.StackPushV2"(%s, %x) : (tensor<!tf_type.resource>, tensor<i32>) -> tensor<i32>
  return
}

// -----

// The handle's type tells the element type.
func.func @main() -> tensor<*xi32> {
  %n = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %s = "tf.StackV2"(%n) {elem_type = i32} : (tensor<i32>) -> tensor<!tf_type.resource<tensor<2xi32>>>
  %0 = "tf.StackPopV2"(%s) : (tensor<!tf_type.resource<tensor<2xi32>>>) -> tensor<*xi32>
  %1 = "tf.Neg"(%0) : (tensor<*xi32>) -> tensor<*xi32>
  return %1 : tensor<*xi32>
}

// -----

// Error: only a pop.
func.func @main() {
  %n = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %s = "tf.StackV2"(%n) {elem_type = i32} : (tensor<i32>) -> tensor<!tf_type.resource>
  %0 = "tf.StackPopV2"(%s) : (tensor<!tf_type.resource>) -> tensor<i32>
  return
}

// -----

// Pushes of different shapes.
func.func @main(%x: tensor<?xi32>, %y: tensor<2xi32>) {
  %n = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %s = "tf.StackV2"(%n) {elem_type = i32} : (tensor<i32>) -> tensor<!tf_type.resource>
  %0 = "tf.StackPushV2"(%s, %x) : (tensor<!tf_type.resource>, tensor<?xi32>) -> tensor<?xi32>
  %1 = "tf.StackPushV2"(%s, %y) : (tensor<!tf_type.resource>, tensor<2xi32>) -> tensor<2xi32>
  %2 = "tf.StackPushV2"(%s, %x) : (tensor<!tf_type.resource>, tensor<?xi32>) -> tensor<?xi32>
  return
}

// -----

// Error: a stack from outside.
func.func @main(%s: tensor<!tf_type.resource>) {
  %0 = "tf.StackPopV2"(%s) : (tensor<!tf_type.resource>) -> tensor<i32>
  return
}

// -----

// Error: branches that return different stacks.
func.func @main(%p: tensor<i1>, %x: tensor<i32>) {
  %n = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %s = "tf.StackV2"(%n) {elem_type = i32} : (tensor<i32>) -> tensor<!tf_type.resource>
  %t = "tf.StackV2"(%n) {elem_type = i32} : (tensor<i32>) -> tensor<!tf_type.resource>
  %0 = "tf.StackPushV2"(%s, %x) : (tensor<!tf_type.resource>, tensor<i32>) -> tensor<i32>
  %1 = "tf.StackPushV2"(%t, %x) : (tensor<!tf_type.resource>, tensor<i32>) -> tensor<i32>
  %u = "tf.If"(%p, %s, %t) {then_branch = @first, else_branch = @second, is_stateless = false} : (tensor<i1>, tensor<!tf_type.resource>, tensor<!tf_type.resource>) -> tensor<!tf_type.resource>
  %2 = "tf.StackPopV2"(%u) : (tensor<!tf_type.resource>) -> tensor<i32>
  return
}
func.func private @first(%s: tensor<!tf_type.resource>, %t: tensor<!tf_type.resource>) -> tensor<!tf_type.resource> {
  return %s : tensor<!tf_type.resource>
}
func.func private @second(%s: tensor<!tf_type.resource>, %t: tensor<!tf_type.resource>) -> tensor<!tf_type.resource> {
  return %t : tensor<!tf_type.resource>
}

// -----

// A module without `main`.
func.func @other(%s: tensor<!tf_type.resource>) {
  %0 = "tf.StackPopV2"(%s) : (tensor<!tf_type.resource>) -> tensor<i32>
  return
}
