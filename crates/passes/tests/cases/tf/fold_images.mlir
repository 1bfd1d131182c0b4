// RUN: --canonicalize
!x = tensor<1x2x2x1xf32>
!y = tensor<1x3x3x1xf32>
func.func @gradients() -> (!y, !y, !y, tensor<3xi32>) {
  %sizes = "tf.Const"() {value = dense<[1, 3, 3, 1]> : tensor<4xi32>} : () -> tensor<4xi32>
  %x = "tf.Const"() {value = dense<[[[[1.0], [2.0]], [[4.0], [8.0]]]]> : !x} : () -> !x
  %w = "tf.Const"() {value = dense<[[[[1.0]], [[-1.0]]], [[[0.5]], [[3.0]]]]> : tensor<2x2x1x1xf32>} : () -> tensor<2x2x1x1xf32>
  %0 = "tf.Conv2DBackpropInput"(%sizes, %w, %x) {strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<4xi32>, tensor<2x2x1x1xf32>, !x) -> !y
  %1 = "tf.DepthwiseConv2dNativeBackpropInput"(%sizes, %w, %x) {strides = [1, 2, 2, 1], padding = "SAME"} : (tensor<4xi32>, tensor<2x2x1x1xf32>, !x) -> !y
  %2 = "tf.AvgPoolGrad"(%sizes, %x) {ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = "SAME"} : (tensor<4xi32>, !x) -> !y
  %v = "tf.Const"() {value = dense<[1, 2, 4, 8, 16, 32]> : tensor<6xi32>} : () -> tensor<6xi32>
  %margins = "tf.Const"() {value = dense<[[2, 1]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %3 = "tf.MirrorPadGrad"(%v, %margins) {mode = "REFLECT"} : (tensor<6xi32>, tensor<1x2xi32>) -> tensor<3xi32>
  return %0, %1, %2, %3 : !y, !y, !y, tensor<3xi32>
}
func.func @resolutions() -> (!y, !y, !x) {
  %x = "tf.Const"() {value = dense<[[[[1.0], [2.0]], [[4.0], [8.0]]]]> : !x} : () -> !x
  %two = "tf.Const"() {value = dense<2> : tensor<2xi32>} : () -> tensor<2xi32>
  %three = "tf.Const"() {value = dense<3> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.ResizeBilinear"(%x, %three) {align_corners = true} : (!x, tensor<2xi32>) -> !y
  %1 = "tf.ResizeNearestNeighbor"(%x, %three) {half_pixel_centers = true} : (!x, tensor<2xi32>) -> !y
  %2 = "tf.ResizeNearestNeighborGrad"(%0, %two) : (!y, tensor<2xi32>) -> !x
  return %0, %1, %2 : !y, !y, !x
}
func.func @blocks() -> (tensor<2x2xi32>, tensor<1x3xi32>) {
  %x = "tf.Const"() {value = dense<[[1, 2, 3]]> : tensor<1x3xi32>} : () -> tensor<1x3xi32>
  %block = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %margins = "tf.Const"() {value = dense<[[1, 0]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %0 = "tf.SpaceToBatchND"(%x, %block, %margins) : (tensor<1x3xi32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<2x2xi32>
  %1 = "tf.BatchToSpaceND"(%0, %block, %margins) : (tensor<2x2xi32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<1x3xi32>
  return %0, %1 : tensor<2x2xi32>, tensor<1x3xi32>
}
