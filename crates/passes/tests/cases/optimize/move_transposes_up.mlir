// RUN: --tf-move-transposes

func.func @chain(%x: tensor<2x3xf32>, %y: tensor<1x3xf32>) -> tensor<3x2xf32> {
  %a = "tf.Tanh"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %b = "tf.AddV2"(%a, %y) : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  %p = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %t = "tf.Transpose"(%b, %p) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %t : tensor<3x2xf32>
}

// An operand of a lower rank stops it, and so does another user.
func.func @stopped(%x: tensor<2x3xf32>, %y: tensor<3xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>, tensor<2x3xf32>) {
  %p = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %a = "tf.AddV2"(%x, %y) : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %t = "tf.Transpose"(%a, %p) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %b = "tf.Relu"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %u = "tf.Transpose"(%b, %p) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %t, %u, %b : tensor<3x2xf32>, tensor<3x2xf32>, tensor<2x3xf32>
}
