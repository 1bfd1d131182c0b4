// RUN: --tf-hoist-loop-invariant

// `b` is written under another handle.
func.func @f(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %a = "tf.VarHandleOp"() {container = "", shared_name = "a"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %b = "tf.VarHandleOp"() {container = "", shared_name = "b"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %b2 = "tf.VarHandleOp"() {container = "", shared_name = "b"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %r = "tf.WhileRegion"(%x) ({
  ^bb0(%i: tensor<f32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%j: tensor<f32>):
    %ra = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %n = "tf.Neg"(%ra) : (tensor<f32>) -> tensor<f32>
    %rb = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %s = "tf.AddV2"(%n, %rb) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.AssignVariableOp"(%b2, %s) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    "tf.Yield"(%s) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// A callee writes the variable under a handle of its own.
func.func @f(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %a = "tf.VarHandleOp"() {container = "", shared_name = "a"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %r = "tf.WhileRegion"(%x) ({
  ^bb0(%i: tensor<f32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%j: tensor<f32>):
    "func.call"(%j) {callee = @write} : (tensor<f32>) -> ()
    %v = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Yield"(%v) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

func.func private @write(%x: tensor<f32>) {
  %a = "tf.VarHandleOp"() {container = "", shared_name = "a"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}
