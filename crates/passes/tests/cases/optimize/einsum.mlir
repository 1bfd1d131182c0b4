// RUN: --tf-einsum

// The columns are flattened for the product, and the result is put in order.
func.func @columns(%x: tensor<2x3x4xf32>, %y: tensor<4x5x6xf32>) -> tensor<6x5x3x2xf32> {
  %z = "tf.Einsum"(%x, %y) {equation = "abc,cde->edba"} : (tensor<2x3x4xf32>, tensor<4x5x6xf32>) -> tensor<6x5x3x2xf32>
  return %z : tensor<6x5x3x2xf32>
}

// An ellipsis is matched from its end.
func.func @ellipsis(%x: tensor<2x3x4x5xf32>, %y: tensor<3x5x6xf32>) -> tensor<2x3x4x6xf32> {
  %z = "tf.Einsum"(%x, %y) {equation = "...ab,...bc->...ac"} : (tensor<2x3x4x5xf32>, tensor<3x5x6xf32>) -> tensor<2x3x4x6xf32>
  return %z : tensor<2x3x4x6xf32>
}

// Several unknown sizes are worked out at run time.
func.func @unknown(%x: tensor<?x?x?x4xf32>, %y: tensor<?x4x5xf32>) -> tensor<?x?x?x5xf32> {
  %z = "tf.Einsum"(%x, %y) {equation = "nabc,ncd->nabd"} : (tensor<?x?x?x4xf32>, tensor<?x4x5xf32>) -> tensor<?x?x?x5xf32>
  return %z : tensor<?x?x?x5xf32>
}

// A trace, a scalar and a sum over one operand alone stay.
func.func @left(%x: tensor<3x3xf32>, %y: tensor<3xf32>) -> (tensor<3xf32>, tensor<f32>, tensor<3xf32>) {
  %a = "tf.Einsum"(%x) {equation = "aa->a"} : (tensor<3x3xf32>) -> tensor<3xf32>
  %b = "tf.Einsum"(%y, %y) {equation = "a,a->"} : (tensor<3xf32>, tensor<3xf32>) -> tensor<f32>
  %c = "tf.Einsum"(%x, %y) {equation = "ab,c->c"} : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %a, %b, %c : tensor<3xf32>, tensor<f32>, tensor<3xf32>
}

// -----

// TensorFlow gets these two wrong: a sum with a transpose, and a side that has the right rank by chance.
func.func @sum(%x: tensor<2x3x4xf32>) -> tensor<4x2xf32> {
  %z = "tf.Einsum"(%x) {equation = "abc->ca"} : (tensor<2x3x4xf32>) -> tensor<4x2xf32>
  return %z : tensor<4x2xf32>
}

func.func @same_rank(%x: tensor<4xf32>, %y: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %z = "tf.Einsum"(%x, %y) {equation = "c,abc->abc"} : (tensor<4xf32>, tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  return %z : tensor<2x3x4xf32>
}
