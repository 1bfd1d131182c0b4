// RUN: --canonicalize
!s = tensor<f32>
func.func @patches_and_an_empty_tiling(%s: !s) -> (tensor<1x2x1x4xi64>, !s) {
  %x = "tf.Const"() {value = dense<[[[[1], [2]], [[3], [4]], [[5], [6]]]]> : tensor<1x3x2x1xi64>} : () -> tensor<1x3x2x1xi64>
  %0 = "tf.ExtractImagePatches"(%x) {ksizes = [1, 2, 2, 1], strides = [1, 2, 2, 1], rates = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x2x1xi64>) -> tensor<1x2x1x4xi64>
  %none = "tf.Const"() {value = dense<1> : tensor<0xi32>} : () -> tensor<0xi32>
  %1 = "tf.Tile"(%s, %none) : (!s, tensor<0xi32>) -> !s
  return %0, %1 : tensor<1x2x1x4xi64>, !s
}
