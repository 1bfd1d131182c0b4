// A small TFLite model: a convolution, a running sum that no GPU kernel does, and a classifier.
func.func @main(%image: tensor<1x32x32x8xf32> loc("image")) -> tensor<1x10xf32> {
  %filter = "tfl.pseudo_const"() {value = dense<0.01> : tensor<32x3x3x8xf32>} : () -> tensor<32x3x3x8xf32>
  %bias = "tfl.pseudo_const"() {value = dense<0.5> : tensor<32xf32>} : () -> tensor<32xf32>
  %features = "tfl.conv_2d"(%image, %filter, %bias) {
    dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, stride_h = 1 : i32, stride_w = 1 : i32,
    fused_activation_function = "RELU", padding = "SAME"
  } : (tensor<1x32x32x8xf32>, tensor<32x3x3x8xf32>, tensor<32xf32>) -> tensor<1x32x32x32xf32> loc("features")
  %axes = "tfl.pseudo_const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %pooled = "tfl.mean"(%features, %axes) {keep_dims = false}
    : (tensor<1x32x32x32xf32>, tensor<2xi32>) -> tensor<1x32xf32> loc("pooled")
  %axis = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %sums = "tfl.cumsum"(%pooled, %axis) : (tensor<1x32xf32>, tensor<i32>) -> tensor<1x32xf32> loc("sums")
  %weights = "tfl.pseudo_const"() {value = dense<0.1> : tensor<10x32xf32>} : () -> tensor<10x32xf32>
  %none = "tfl.no_value"() {value} : () -> none
  %scores = "tfl.fully_connected"(%sums, %weights, %none) {
    fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"
  } : (tensor<1x32xf32>, tensor<10x32xf32>, none) -> tensor<1x10xf32> loc("scores")
  return %scores : tensor<1x10xf32>
}
