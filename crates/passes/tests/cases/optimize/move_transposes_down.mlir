// RUN: --tf-move-transposes=direction=end

func.func @f(%x: tensor<1x2x3x4xf32>) -> tensor<1x4xf32> {
  %p = "tf.Const"() {value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %t = "tf.Transpose"(%x, %p) : (tensor<1x2x3x4xf32>, tensor<4xi32>) -> tensor<1x4x2x3xf32>
  %k = "tf.Const"() {value = dense<[[0, 0], [0, 0], [1, 1], [2, 2]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %a = "tf.Pad"(%t, %k) : (tensor<1x4x2x3xf32>, tensor<4x2xi32>) -> tensor<1x4x4x7xf32>
  %b = "tf.Relu"(%a) : (tensor<1x4x4x7xf32>) -> tensor<1x4x4x7xf32>
  %c = "tf.MaxPool"(%b) {data_format = "NCHW", ksize = [1, 1, 2, 3], strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x4x4x7xf32>) -> tensor<1x4x4x7xf32>
  %axes = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %m = "tf.Mean"(%c, %axes) : (tensor<1x4x4x7xf32>, tensor<2xi32>) -> tensor<1x4xf32>
  return %m : tensor<1x4xf32>
}

// -----

// Without the transpose, these means would have their dimensions in another order.
func.func @f(%x: tensor<2x3x4xf32>) -> (tensor<3x2xf32>, tensor<1x1x2xf32>) {
  %p = "tf.Const"() {value = dense<[1, 2, 0]> : tensor<3xi32>} : () -> tensor<3xi32>
  %t = "tf.Transpose"(%x, %p) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<3x4x2xf32>
  %one = "tf.Const"() {value = dense<[1]> : tensor<1xi32>} : () -> tensor<1xi32>
  %a = "tf.Mean"(%t, %one) : (tensor<3x4x2xf32>, tensor<1xi32>) -> tensor<3x2xf32>
  %two = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %b = "tf.Mean"(%t, %two) {keep_dims = true} : (tensor<3x4x2xf32>, tensor<2xi32>) -> tensor<1x1x2xf32>
  return %a, %b : tensor<3x2xf32>, tensor<1x1x2xf32>
}
