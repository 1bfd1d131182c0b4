// RUN: --canonicalize

// A result that only one branch has gets that one's shape in the other.
func.func @main(%p: tensor<i1>, %x: tensor<2x3xf32>) -> tensor<*xf32> {
  %0 = "tf.IfRegion"(%p) <{is_stateless = true}> ({
    %a = "tf.Exp"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
    "tf.Yield"(%a) : (tensor<2x3xf32>) -> ()
  }, {
    %b = "tf.FakeParam"() <{shape = #tf_type.shape<*>}> : () -> tensor<*xf32>
    "tf.Yield"(%b) : (tensor<*xf32>) -> ()
  }) : (tensor<i1>) -> tensor<*xf32>
  %1 = "tf.Abs"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
