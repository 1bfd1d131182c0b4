// RUN:

// An operand is missing.
func.func @f(%x: tensor<2xf32>) {
  %0 = "tf.AddV2"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----
// The element type is not among those of the op.
func.func @f(%x: tensor<2xi32>) {
  %0 = "tf.Sqrt"(%x) : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----
// A required attribute is missing.
func.func @f(%x: tensor<1x4x4x1xf32>) {
  %0 = "tf.Conv2D"(%x, %x) {padding = "SAME"} : (tensor<1x4x4x1xf32>, tensor<1x4x4x1xf32>) -> tensor<*xf32>
  return
}

// -----
// An attribute has a value that the op does not know.
func.func @f(%x: tensor<1x4x4x1xf32>) {
  %0 = "tf.Conv2D"(%x, %x) {padding = "FULL", strides = [1, 1, 1, 1]} : (tensor<1x4x4x1xf32>, tensor<1x4x4x1xf32>) -> tensor<*xf32>
  return
}

// -----
// The operands do not broadcast.
func.func @f(%x: tensor<2xf32>, %y: tensor<3xf32>) {
  %0 = "tf.Mul"(%x, %y) : (tensor<2xf32>, tensor<3xf32>) -> tensor<*xf32>
  return
}

// -----
// The result cannot have the type of the operand.
func.func @f(%x: tensor<2xf32>) {
  %0 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----
// Sizes that are not known may turn out to fit.
func.func @f(%x: tensor<?x1xf32>, %y: tensor<*xf32>) {
  %0 = "tf.Mul"(%x, %y) : (tensor<?x1xf32>, tensor<*xf32>) -> tensor<5x1xf32>
  return
}
