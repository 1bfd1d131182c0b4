// RUN: --tf-layout-optimization=force-data-format=NCHW --canonicalize

// One transpose is left at each end.
func.func @f(%x: tensor<1x8x8x2xf32>, %w: tensor<3x3x2x2xf32>) -> tensor<1x4x4x2xf32> {
  %a = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x8x8x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x8x8x2xf32>
  %b = "tf.Relu"(%a) : (tensor<1x8x8x2xf32>) -> tensor<1x8x8x2xf32>
  %c = "tf.Conv2D"(%b, %w) {strides = [1, 2, 2, 1], padding = "SAME"} : (tensor<1x8x8x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x4x4x2xf32>
  return %c : tensor<1x4x4x2xf32>
}
