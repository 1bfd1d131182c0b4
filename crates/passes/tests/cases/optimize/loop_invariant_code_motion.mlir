// RUN: --loop-invariant-code-motion

// Each op leaves as many loops as it can. Reads stay.
func.func @f(%x: tensor<f32>, %p: tensor<i1>, %v: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32> {
  %r = "tf.WhileRegion"(%x) ({
  ^bb0(%i: tensor<f32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%j: tensor<f32>):
    %a = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %s = "tf.WhileRegion"(%a) ({
    ^bb0(%k: tensor<f32>):
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, {
    ^bb0(%l: tensor<f32>):
      %b = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
      %c = "tf.Mul"(%b, %j) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %d = "tf.Sub"(%l, %c) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "tf.Yield"(%d) : (tensor<f32>) -> ()
    }) {is_stateless = true} : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%s) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
