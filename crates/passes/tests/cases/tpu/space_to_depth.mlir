// RUN: --tf-tpu-space-to-depth-pass

func.func @main(%it: tensor<!tf_type.resource>, %w: tensor<3x3x2x4xf32>) {
  %x = "tf.IteratorGetNext"(%it) {device = "/device:CPU:0"} : (tensor<!tf_type.resource>) -> tensor<1x8x8x2xf32>
  %0 = "tf_device.cluster_func"(%x, %w) {func = @f} : (tensor<1x8x8x2xf32>, tensor<3x3x2x4xf32>) -> tensor<3x3x2x4xf32>
  return
}
func.func @f(%x: tensor<1x8x8x2xf32>, %w: tensor<3x3x2x4xf32>) -> tensor<3x3x2x4xf32> {
  %amounts = "tf.Const"() {value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %amounts) : (tensor<1x8x8x2xf32>, tensor<4x2xi32>) -> tensor<1x10x10x2xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<1x10x10x2xf32>, tensor<3x3x2x4xf32>) -> tensor<1x4x4x4xf32>
  %sizes = "tf.Const"() {value = dense<[3, 3, 2, 4]> : tensor<4xi32>} : () -> tensor<4xi32>
  %2 = "tf.Conv2DBackpropFilter"(%0, %sizes, %1) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<1x10x10x2xf32>, tensor<4xi32>, tensor<1x4x4x4xf32>) -> tensor<3x3x2x4xf32>
  return %2 : tensor<3x3x2x4xf32>
}

// -----

// The blocks of this filter would not line up with those of the image.
func.func @main(%it: tensor<!tf_type.resource>, %w: tensor<5x5x2x4xf32>) {
  %x = "tf.IteratorGetNext"(%it) {device = "/device:CPU:0"} : (tensor<!tf_type.resource>) -> tensor<1x8x8x2xf32>
  %0 = "tf_device.cluster_func"(%x, %w) {func = @f} : (tensor<1x8x8x2xf32>, tensor<5x5x2x4xf32>) -> tensor<5x5x2x4xf32>
  return
}
func.func @f(%x: tensor<1x8x8x2xf32>, %w: tensor<5x5x2x4xf32>) -> tensor<5x5x2x4xf32> {
  %amounts = "tf.Const"() {value = dense<[[0, 0], [2, 2], [2, 2], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %amounts) : (tensor<1x8x8x2xf32>, tensor<4x2xi32>) -> tensor<1x12x12x2xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<1x12x12x2xf32>, tensor<5x5x2x4xf32>) -> tensor<1x4x4x4xf32>
  %sizes = "tf.Const"() {value = dense<[5, 5, 2, 4]> : tensor<4xi32>} : () -> tensor<4xi32>
  %2 = "tf.Conv2DBackpropFilter"(%0, %sizes, %1) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<1x12x12x2xf32>, tensor<4xi32>, tensor<1x4x4x4xf32>) -> tensor<5x5x2x4xf32>
  return %2 : tensor<5x5x2x4xf32>
}
