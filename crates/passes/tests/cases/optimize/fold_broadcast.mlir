// RUN: --tf-broadcast-fold

// One of two broadcasts must stay, and so must that of a lenient comparison.
func.func @elements(%row: tensor<7xf32>, %x: tensor<5x7xf32>, %s: tensor<2xi32>) -> (tensor<5x7xf32>, tensor<5x7xi1>, tensor<5x7xi1>) {
  %w = "tf.BroadcastTo"(%row, %s) : (tensor<7xf32>, tensor<2xi32>) -> tensor<5x7xf32>
  %a = "tf.Sub"(%x, %w) : (tensor<5x7xf32>, tensor<5x7xf32>) -> tensor<5x7xf32>
  %b = "tf.Less"(%w, %w) : (tensor<5x7xf32>, tensor<5x7xf32>) -> tensor<5x7xi1>
  %c = "tf.Equal"(%w, %x) {incompatible_shape_error = false} : (tensor<5x7xf32>, tensor<5x7xf32>) -> tensor<5x7xi1>
  return %a, %b, %c : tensor<5x7xf32>, tensor<5x7xi1>, tensor<5x7xi1>
}

// A product broadcasts its batch, but not its matrices.
func.func @products(%m: tensor<3x4xf32>, %row: tensor<1x4xf32>, %y: tensor<5x4x2xf32>, %s: tensor<3xi32>) -> (tensor<5x3x2xf32>, tensor<5x3x2xf32>) {
  %w = "tf.BroadcastTo"(%m, %s) : (tensor<3x4xf32>, tensor<3xi32>) -> tensor<5x3x4xf32>
  %a = "tf.BatchMatMulV2"(%w, %y) : (tensor<5x3x4xf32>, tensor<5x4x2xf32>) -> tensor<5x3x2xf32>
  %v = "tf.BroadcastTo"(%row, %s) : (tensor<1x4xf32>, tensor<3xi32>) -> tensor<5x3x4xf32>
  %b = "tf.BatchMatMulV2"(%v, %y) : (tensor<5x3x4xf32>, tensor<5x4x2xf32>) -> tensor<5x3x2xf32>
  return %a, %b : tensor<5x3x2xf32>, tensor<5x3x2xf32>
}
