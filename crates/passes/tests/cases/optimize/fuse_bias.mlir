// RUN: --tf-fused-kernel-matcher

func.func @dense(%x: tensor<3x3xf32>, %b: tensor<3xf32>) -> tensor<3x3xf32> {
  %m = "tf.MatMul"(%x, %x) {transpose_a = true} : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %y = "tf.BiasAdd"(%m, %b) : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  %z = "tf.Elu"(%y) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  return %z : tensor<3x3xf32>
}

// The sum is needed as it is, so the activation stays apart.
func.func @shared(%x: tensor<3x3xf32>, %b: tensor<3xf32>) -> (tensor<3x3xf32>, tensor<3x3xf32>) {
  %m = "tf.MatMul"(%x, %x) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %y = "tf.BiasAdd"(%m, %b) : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  %z = "tf.Relu"(%y) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  return %y, %z : tensor<3x3xf32>, tensor<3x3xf32>
}

// A GPU has a kernel only with `Relu`.
func.func @gpu(%x: tensor<2x2x2x2xf32>, %b: tensor<2xf32>) -> tensor<2x2x2x2xf32> {
  %c = "tf.Conv2D"(%x, %x) {strides = [1, 1, 1, 1], padding = "SAME", device = "/gpu:0"} : (tensor<2x2x2x2xf32>, tensor<2x2x2x2xf32>) -> tensor<2x2x2x2xf32>
  %y = "tf.BiasAdd"(%c, %b) : (tensor<2x2x2x2xf32>, tensor<2xf32>) -> tensor<2x2x2x2xf32>
  %z = "tf.Relu"(%y) : (tensor<2x2x2x2xf32>) -> tensor<2x2x2x2xf32>
  %d = "tf.Conv2D"(%z, %x) {strides = [1, 1, 1, 1], padding = "SAME", device = "/gpu:0"} : (tensor<2x2x2x2xf32>, tensor<2x2x2x2xf32>) -> tensor<2x2x2x2xf32>
  %w = "tf.BiasAdd"(%d, %b) : (tensor<2x2x2x2xf32>, tensor<2xf32>) -> tensor<2x2x2x2xf32>
  return %w : tensor<2x2x2x2xf32>
}

func.func @halves(%x: tensor<3x3xf16>, %b: tensor<3xf16>) -> tensor<3x3xf16> {
  %m = "tf.MatMul"(%x, %x) : (tensor<3x3xf16>, tensor<3x3xf16>) -> tensor<3x3xf16>
  %y = "tf.BiasAdd"(%m, %b) : (tensor<3x3xf16>, tensor<3xf16>) -> tensor<3x3xf16>
  return %y : tensor<3x3xf16>
}
