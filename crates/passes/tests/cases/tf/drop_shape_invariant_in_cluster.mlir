// RUN: --tf-drop-while-shape-invariant-in-device-cluster

func.func @main(%x: tensor<2xf32>) {
  %0 = "tf.While"(%x) {cond = @cond, body = @body, is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<?xf32>
  "tf_device.cluster"() ({
    %1 = "tf.While"(%x) {cond = @cond, body = @body, is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<?xf32>
    tf_device.return
  }) : () -> ()
  return
}
func.func private @cond(tensor<?xf32>) -> tensor<i1>
func.func private @body(tensor<?xf32>) -> tensor<?xf32>

// -----
// Error: the loop changes a shape.
func.func @main(%x: tensor<2xf32>, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    %0 = "tf.WhileRegion"(%x) ({
    ^bb0(%a: tensor<*xf32>):
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, {
    ^bb0(%a: tensor<*xf32>):
      "tf.Yield"(%a) : (tensor<*xf32>) -> ()
    }) {is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<3xf32>
    tf_device.return
  }) : () -> ()
  return
}
