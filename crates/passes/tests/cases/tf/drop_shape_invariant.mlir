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
