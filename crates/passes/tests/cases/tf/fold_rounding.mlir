// RUN: --canonicalize
// The first eight elements are rounded as by TensorFlow's approximations, and the ninth exactly.
!v = tensor<9xf32>
!s = tensor<f32>
func.func @functions() -> (!v, !v, !v, !v, !v, !v, !v, !s) {
  %x = "tf.Const"() {value = dense<[0.3, 0.7, 1.1, 2.9, 5.3, 13.0, 77.7, 30000.0, 2.9]> : !v} : () -> !v
  %base = "tf.Const"() {value = dense<0.9> : !s} : () -> !s
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Sin"(%x) : (!v) -> !v
  %1 = "tf.Cos"(%x) : (!v) -> !v
  %2 = "tf.Exp"(%x) : (!v) -> !v
  %3 = "tf.Expm1"(%x) : (!v) -> !v
  %4 = "tf.Log"(%x) : (!v) -> !v
  %5 = "tf.Log1p"(%x) : (!v) -> !v
  %6 = "tf.Pow"(%base, %x) : (!s, !v) -> !v
  %7 = "tf.Sum"(%0, %axis) {keep_dims = false} : (!v, tensor<i32>) -> !s
  return %0, %1, %2, %3, %4, %5, %6, %7 : !v, !v, !v, !v, !v, !v, !v, !s
}
func.func @patches_and_an_empty_tiling(%s: !s) -> (tensor<1x2x1x4xi64>, !s) {
  %x = "tf.Const"() {value = dense<[[[[1], [2]], [[3], [4]], [[5], [6]]]]> : tensor<1x3x2x1xi64>} : () -> tensor<1x3x2x1xi64>
  %0 = "tf.ExtractImagePatches"(%x) {ksizes = [1, 2, 2, 1], strides = [1, 2, 2, 1], rates = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x2x1xi64>) -> tensor<1x2x1x4xi64>
  %none = "tf.Const"() {value = dense<1> : tensor<0xi32>} : () -> tensor<0xi32>
  %1 = "tf.Tile"(%s, %none) : (!s, tensor<0xi32>) -> !s
  return %0, %1 : tensor<1x2x1x4xi64>, !s
}
