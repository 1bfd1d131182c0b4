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

// -----
// The arguments of a loop are where its variables are, also in what it calls.
func.func @f(%arg0: tensor<!tf_type.resource<tensor<f32>>> {tf.device = "/TPU:0"}, %arg1: tensor<!tf_type.resource<tensor<f32>>> {tf.device = "/TPU:1"}) {
  %0 = "tf.VarHandleOp"() <{container = "", shared_name = "h"}> {device = "/CPU:0"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %1:2 = "tf.WhileRegion"(%arg0, %arg1) <{is_stateless = false}> ({
  ^bb0(%arg2: tensor<!tf_type.resource<tensor<f32>>>, %arg3: tensor<!tf_type.resource<tensor<f32>>>):
    %4 = "tf.Identity"(%arg2) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
    %5 = "tf.Identity"(%0) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
    %6 = func.call @p(%arg3) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1>
    "tf.Yield"(%6) : (tensor<i1>) -> ()
  }, {
  ^bb0(%arg2: tensor<!tf_type.resource<tensor<f32>>>, %arg3: tensor<!tf_type.resource<tensor<f32>>>):
    %4 = "tf.Identity"(%arg2) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
    %5 = "tf.Identity"(%arg3) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
    "tf.Yield"(%arg2, %arg3) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> ()
  }) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>)
  %2 = "tf.Identity"(%1#0) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %3 = "tf.Identity"(%1#1) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  return
}
func.func @p(%arg0: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1> {
  %0 = "tf.Identity"(%arg0) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %1 = "tf.P"() : () -> tensor<i1>
  return %1 : tensor<i1>
}

// -----
// Variables of two devices that trade places have no one device.
func.func @f(%arg0: tensor<!tf_type.resource<tensor<f32>>> {tf.device = "/TPU:0"}, %arg1: tensor<!tf_type.resource<tensor<f32>>> {tf.device = "/TPU:1"}) {
  %0 = "tf.VarHandleOp"() <{container = "", shared_name = "h"}> {device = "/CPU:0"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %1:2 = "tf.WhileRegion"(%arg0, %arg1) <{is_stateless = false}> ({
  ^bb0(%arg2: tensor<!tf_type.resource<tensor<f32>>>, %arg3: tensor<!tf_type.resource<tensor<f32>>>):
    %4 = "tf.Identity"(%arg2) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
    %5 = "tf.Identity"(%0) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
    %6 = func.call @p(%arg3) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1>
    "tf.Yield"(%6) : (tensor<i1>) -> ()
  }, {
  ^bb0(%arg2: tensor<!tf_type.resource<tensor<f32>>>, %arg3: tensor<!tf_type.resource<tensor<f32>>>):
    %4 = "tf.Identity"(%arg2) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
    %5 = "tf.Identity"(%arg3) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
    "tf.Yield"(%arg3, %arg2) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> ()
  }) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>)
  %2 = "tf.Identity"(%1#0) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %3 = "tf.Identity"(%1#1) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  return
}
func.func @p(%arg0: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1> {
  %0 = "tf.Identity"(%arg0) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %1 = "tf.P"() : () -> tensor<i1>
  return %1 : tensor<i1>
}
