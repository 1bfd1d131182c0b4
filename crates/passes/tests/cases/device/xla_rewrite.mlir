// RUN: --tf-xla-rewrite
// Resources move to the end, in the call and in the function.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @main(%x: !t, %v: !r, %w: !r) attributes {tf.entry_function = {}} {
  %o = "tf_device.cluster_func"(%v, %x, %w) {func = @g} : (!r, !t, !r) -> (!t)
  return
}
func.func @g(%v: !r, %x: !t, %w: !r) -> (!t) {
  "tf.AssignVariableOp"(%w, %x) : (!r, !t) -> ()
  %a = "tf.ReadVariableOp"(%v) : (!r) -> !t
  return %a : !t
}
