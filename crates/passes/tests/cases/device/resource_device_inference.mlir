// RUN: --tf-resource-device-inference
// Through an identity, a region and a call.
!b = tensor<i1>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%v: !r {tf.device = "A"}, %p: !b) {
  %i = "tf.Identity"(%v) : (!r) -> !r
  "tf.IfRegion"(%p) ({
    "tf.StatefulPartitionedCall"(%i) {f = @g, config = "", config_proto = "", executor_type = ""} : (!r) -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (!b) -> ()
  return
}
func.func @g(%v: !r) {
  %i = "tf.Identity"(%v) : (!r) -> !r
  return
}
// -----
// Error: one argument gets two devices.
!b = tensor<i1>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%v: !r {tf.device = "A"}, %w: !r {tf.device = "B"}, %p: !b) {
  "tf.If"(%p, %v) {then_branch = @g, else_branch = @g, is_stateless = false} : (!b, !r) -> ()
  "tf.If"(%p, %w) {then_branch = @g, else_branch = @g, is_stateless = false} : (!b, !r) -> ()
  return
}
func.func @g(%v: !r) {
  return
}

// -----
// The branches of a `Case` learn nothing.
!v = tensor<!tf_type.resource<tensor<f32>>>
func.func @main(%i: tensor<i32>, %v: !v {tf.device = "/CPU:0"}) {
  "tf.Case"(%i, %v) {branches = [@branch], is_stateless = false} : (tensor<i32>, !v) -> ()
  return
}
func.func private @branch(%v: !v) {
  return
}
