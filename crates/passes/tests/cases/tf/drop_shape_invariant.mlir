// RUN: --tf-drop-while-shape-invariant

func.func @main(%x: tensor<2xf32>, %p: tensor<i1>) {
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%v: tensor<?xf32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%v: tensor<?xf32>):
    "tf.Yield"(%v) : (tensor<?xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<?xf32>
  return
}

// -----
// Error: the loop changes a shape.
module attributes {tf.versions = {producer = 1000 : i32}} {
  func.func @main(%x: tensor<2xf32>, %p: tensor<i1>) {
    %0 = "tf.WhileRegion"(%x) ({
    ^bb0(%a: tensor<*xf32>):
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, {
    ^bb0(%a: tensor<*xf32>):
      %1 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<*xf32>
      "tf.Yield"(%1) : (tensor<*xf32>) -> ()
    }) {is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<3xf32>
    return
  }
}
