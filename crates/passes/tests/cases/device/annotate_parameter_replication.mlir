// RUN: --tf-annotate-parameter-replication
// Mirrored, packed, captured, and computed in the replica.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r) {
  tf_device.replicate([%v, %w] as %m: !r, [%x, %x] as %i: !t, %x as %p: !t) {n = 2 : i32, _mirrored_variable_indices = [0]} {
    %a = "tf.ReadVariableOp"(%m) : (!r) -> !t
    %id = "tf.Identity"(%x) : (!t) -> !t
    %n = "tf.Neg"(%x) : (!t) -> !t
    "tf_device.cluster_func"(%a, %i, %p, %id, %n) {func = @g} : (!t, !t, !t, !t, !t) -> ()
    tf_device.return
  }
  return
}
func.func @g(%a: !t, %b: !t, %c: !t, %d: !t, %e: !t) {
  return
}
