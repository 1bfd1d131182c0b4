// RUN: --tf-device-mark-input-output-aliases
// %v is read twice, but not written.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r) {
  %a = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %b = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %c = "tf.ReadVariableOp"(%w) : (!r) -> !t
  %o:2 = "tf_device.cluster_func"(%a, %b, %c) {func = @g} : (!t, !t, !t) -> (!t, !t)
  "tf.AssignVariableOp"(%w, %o#0) : (!r, !t) -> ()
  return
}
func.func @g(%a: !t, %b: !t, %c: !t) -> (!t, !t) {
  return %a, %b : !t, !t
}
// -----
// Nothing is marked when a written variable is read twice.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r) {
  %a = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %b = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %c = "tf.ReadVariableOp"(%w) : (!r) -> !t
  %o:2 = "tf_device.cluster_func"(%a, %b, %c) {func = @g} : (!t, !t, !t) -> (!t, !t)
  "tf.AssignVariableOp"(%w, %o#0) : (!r, !t) -> ()
  "tf.AssignVariableOp"(%v, %o#1) : (!r, !t) -> ()
  return
}
func.func @g(%a: !t, %b: !t, %c: !t) -> (!t, !t) {
  return %a, %b : !t, !t
}
