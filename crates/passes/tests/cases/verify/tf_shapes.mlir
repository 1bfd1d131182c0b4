// RUN:

// Six elements do not fill a square.
func.func @f(%x: tensor<6xf32>) {
  %c = "tf.Const"() {value = dense<[2, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Reshape"(%x, %c) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return
}

// -----
// Five rows do not split in two.
func.func @f(%x: tensor<5x2xf32>) {
  %c = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0:2 = "tf.Split"(%c, %x) : (tensor<i32>, tensor<5x2xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----
// The parts differ in rank.
func.func @f(%x: tensor<2xf32>, %y: tensor<2x2xf32>) {
  %c = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.ConcatV2"(%x, %y, %c) : (tensor<2xf32>, tensor<2x2xf32>, tensor<i32>) -> tensor<*xf32>
  return
}

// -----
// The axis is out of range.
func.func @f(%x: tensor<2xf32>) {
  %0 = "tf.Pack"(%x, %x) {axis = 2} : (tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----
// There is not one bias for each channel.
func.func @f(%x: tensor<4x3xf32>, %b: tensor<2xf32>) {
  %0 = "tf.BiasAdd"(%x, %b) : (tensor<4x3xf32>, tensor<2xf32>) -> tensor<4x3xf32>
  return
}

// -----
// The batches differ.
func.func @f(%x: tensor<2x3x3xf32>, %y: tensor<4x3x3xf32>) {
  %0 = "tf.BatchMatMulV2"(%x, %y) : (tensor<2x3x3xf32>, tensor<4x3x3xf32>) -> tensor<*xf32>
  return
}

// -----
// The first version compares batches only when both shapes are static.
func.func @f(%x: tensor<?x3x3xf32>, %y: tensor<3x3xf32>) {
  %0 = "tf.BatchMatMul"(%x, %y) : (tensor<?x3x3xf32>, tensor<3x3xf32>) -> tensor<?x3x3xf32>
  return
}

// -----
// A branch takes an argument that it is not given.
func.func @f(%p: tensor<i1>) {
  "tf.If"(%p) {then_branch = @f, else_branch = @f, is_stateless = true} : (tensor<i1>) -> ()
  return
}

// -----
// The callee does not exist.
func.func @f() {
  "tf.PartitionedCall"() {f = @absent} : () -> ()
  return
}

// -----
// The result is smaller than the slice.
func.func @f(%a0: tensor<4x4xf32>) {
  %a1 = "tf.Const"() {value = dense<[1, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %a2 = "tf.Const"() {value = dense<[3, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Slice"(%a0, %a1, %a2) {} : (tensor<4x4xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xf32>
  return
}

// -----
// The rest of a dimension is longer than the result.
func.func @f(%a0: tensor<4x4xf32>) {
  %a1 = "tf.Const"() {value = dense<[1, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %a2 = "tf.Const"() {value = dense<[-1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Slice"(%a0, %a1, %a2) {} : (tensor<4x4xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xf32>
  return
}

// -----
// The shape of a scalar variable may be declared with any length.
func.func @f(%arg0: tensor<!tf_type.resource<tensor<f32>>>) {
  %0 = "tf.VariableShape"(%arg0) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<2xi32>
  return
}

// -----
// A value keeps its shape when its gradient is stopped.
func.func @f(%x: tensor<2xf32>) {
  %0 = "tf.StopGradient"(%x) : (tensor<2xf32>) -> tensor<3xf32>
  return
}
