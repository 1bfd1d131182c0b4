// RUN: --tf-tpu-resource-read-for-write
// Only %w is written once and not read.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r, %u: !r) {
  %a = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %c:4 = "tf_device.cluster_func"(%a) {func = @g} : (!t) -> (!t, !t, !t, !t)
  "tf.AssignVariableOp"(%v, %c#0) : (!r, !t) -> ()
  "tf.AssignVariableOp"(%w, %c#1) : (!r, !t) -> ()
  "tf.AssignVariableOp"(%u, %c#2) : (!r, !t) -> ()
  "tf.AssignVariableOp"(%u, %c#3) : (!r, !t) -> ()
  return
}
func.func @g(%x: !t {tf.note = "kept"}) -> (!t, !t, !t, !t) {
  return %x, %x, %x, %x : !t, !t, !t, !t
}
// -----
// A read that feeds the replicas counts.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r) {
  %a = "tf.ReadVariableOp"(%v) : (!r) -> !t
  tf_device.replicate([%a, %x] as %i: !t) {n = 2 : i32} {
    %c:2 = "tf_device.cluster_func"(%i) {func = @g} : (!t) -> (!t, !t)
    "tf.AssignVariableOp"(%v, %c#0) : (!r, !t) -> ()
    "tf.AssignVariableOp"(%w, %c#1) : (!r, !t) -> ()
    tf_device.return
  }
  return
}
func.func @g(%x: !t) -> (!t, !t) {
  return %x, %x : !t, !t
}
// -----
// The handle does not exist yet, so nothing is read.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t) {
  %c = "tf_device.cluster_func"(%x) {func = @g} : (!t) -> (!t)
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !r
  "tf.AssignVariableOp"(%v, %c) : (!r, !t) -> ()
  return
}
func.func @g(%x: !t) -> (!t) {
  return %x : !t
}
