// RUN: --tf-hoist-replicate-invariant-resource-writes
// Only a last write to a shared variable moves.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r, %u: !r) -> (!t) {
  %o:2 = tf_device.replicate([%v, %w] as %own: !r) {n = 2 : i32} {
    %a = "tf.A"() : () -> !t
    "tf.AssignVariableOp"(%own, %a) : (!r, !t) -> ()
    "tf.AssignVariableOp"(%v, %x) : (!r, !t) -> ()
    "tf.AssignVariableOp"(%v, %a) : (!r, !t) -> ()
    "tf.AssignVariableOp"(%u, %a) : (!r, !t) -> ()
    %b = "tf.ReadVariableOp"(%u) : (!r) -> !t
    tf_device.return %b : !t
  }
  return %o#1 : !t
}
