// RUN: --tf-layout-assignment

// With tensor cores, halves want NHWC. A bias wants it anywhere, and a pool NCHW.
module attributes {tf.devices = {"/device:GPU:0" = #tf_type.gpu_device_metadata<cc_major = 8, cc_minor = 0>}} {
  func.func @f(%x: tensor<1x2x8x8xf16>, %w: tensor<3x3x2x2xf16>, %b: tensor<2xf16>) -> tensor<1x2x4x4xf16> {
    %c = "tf.Conv2D"(%x, %w) {data_format = "NCHW", strides = [1, 1, 2, 2], padding = "SAME"} : (tensor<1x2x8x8xf16>, tensor<3x3x2x2xf16>) -> tensor<1x2x4x4xf16>
    %y = "tf.BiasAdd"(%c, %b) {data_format = "NCHW"} : (tensor<1x2x4x4xf16>, tensor<2xf16>) -> tensor<1x2x4x4xf16>
    %p = "tf.MaxPool"(%y) {data_format = "NCHW", ksize = [1, 1, 2, 2], strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x2x4x4xf16>) -> tensor<1x2x4x4xf16>
    return %p : tensor<1x2x4x4xf16>
  }
}

// -----

// A window of one pixel stays in NHWC. The filter's gradient gets a warning.
module attributes {tf.devices = ["/job:a/replica:0/task:0/device:GPU:0"]} {
  func.func @f(%x: tensor<1x8x8x2xf32>, %w: tensor<1x1x2x2xf32>, %sizes: tensor<4xi32>) -> tensor<1x1x2x2xf32> {
    %c = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x8x8x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x8x8x2xf32>
    %g = "tf.Conv2DBackpropFilter"(%x, %sizes, %c) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x8x8x2xf32>, tensor<4xi32>, tensor<1x8x8x2xf32>) -> tensor<1x1x2x2xf32>
    return %g : tensor<1x1x2x2xf32>
  }
}
