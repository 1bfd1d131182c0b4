// RUN: --canonicalize

// Integers wrap, and divisions round as each op says. A division by zero stays.
func.func @integers() -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4xi8>) {
  %x = "tf.Const"() {value = dense<[7, -7, 100, -128]> : tensor<4xi8>} : () -> tensor<4xi8>
  %y = "tf.Const"() {value = dense<[-2, 2, 3, 9]> : tensor<4xi8>} : () -> tensor<4xi8>
  %zero = "tf.Const"() {value = dense<0> : tensor<i8>} : () -> tensor<i8>
  %0 = "tf.Mul"(%x, %y) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  %1 = "tf.Div"(%x, %y) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  %2 = "tf.FloorDiv"(%x, %y) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  %3 = "tf.FloorMod"(%x, %y) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  %4 = "tf.LeftShift"(%x, %y) : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  %5 = "tf.FloorDiv"(%x, %zero) : (tensor<4xi8>, tensor<i8>) -> tensor<4xi8>
  return %0, %1, %2, %3, %4, %5 : tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4xi8>
}

// Floats round to their own type at every step.
func.func @floats() -> (tensor<3xbf16>, tensor<3xbf16>, tensor<3xbf16>, tensor<3xi32>, tensor<f32>) {
  %x = "tf.Const"() {value = dense<[0.1, -2.5, 259.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Cast"(%x) {Truncate = false} : (tensor<3xf32>) -> tensor<3xbf16>
  %1 = "tf.Cast"(%x) {Truncate = true} : (tensor<3xf32>) -> tensor<3xbf16>
  %2 = "tf.Square"(%0) : (tensor<3xbf16>) -> tensor<3xbf16>
  %3 = "tf.Cast"(%x) {Truncate = false} : (tensor<3xf32>) -> tensor<3xi32>
  %4 = "tf.Mean"(%x, %axis) : (tensor<3xf32>, tensor<i32>) -> tensor<f32>
  return %0, %1, %2, %3, %4 : tensor<3xbf16>, tensor<3xbf16>, tensor<3xbf16>, tensor<3xi32>, tensor<f32>
}

// An index out of range stays.
func.func @layout() -> (tensor<3x2xi32>, tensor<2x1xi32>, tensor<2x6xi32>, tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x3xi32>) {
  %x = "tf.Const"() {value = dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>} : () -> tensor<2x3xi32>
  %order = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %back = "tf.Const"() {value = dense<[-1, -5]> : tensor<2xi32>} : () -> tensor<2xi32>
  %last = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %first = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Transpose"(%x, %order) : (tensor<2x3xi32>, tensor<2xi32>) -> tensor<3x2xi32>
  %1 = "tf.StridedSlice"(%x, %order, %order, %back) {begin_mask = 3, end_mask = 3} : (tensor<2x3xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x1xi32>
  %2 = "tf.ConcatV2"(%x, %x, %last) : (tensor<2x3xi32>, tensor<2x3xi32>, tensor<i32>) -> tensor<2x6xi32>
  %3 = "tf.GatherV2"(%x, %order, %last) : (tensor<2x3xi32>, tensor<2xi32>, tensor<i32>) -> tensor<2x2xi32>
  %4 = "tf.MatMul"(%x, %x) {transpose_b = true} : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x2xi32>
  %5 = "tf.GatherV2"(%x, %back, %first) : (tensor<2x3xi32>, tensor<2xi32>, tensor<i32>) -> tensor<2x3xi32>
  return %0, %1, %2, %3, %4, %5 : tensor<3x2xi32>, tensor<2x1xi32>, tensor<2x6xi32>, tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x3xi32>
}

func.func @random() -> tensor<2xf32> {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %key = "tf.Const"() {value = dense<2> : tensor<1xui64>} : () -> tensor<1xui64>
  %counter = "tf.Const"() {value = dense<2> : tensor<2xui64>} : () -> tensor<2xui64>
  %philox = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.StatelessRandomUniformV2"(%shape, %key, %counter, %philox) : (tensor<1xi32>, tensor<1xui64>, tensor<2xui64>, tensor<i32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// Only what broadcasts nothing goes. Constants move to the right.
func.func @identities(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<3x2xf32>) {
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %zeros = "tf.Const"() {value = dense<0.0> : tensor<3x2xf32>} : () -> tensor<3x2xf32>
  %0 = "tf.Mul"(%one, %x) : (tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.Floor"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "tf.Floor"(%1) : (tensor<2xf32>) -> tensor<2xf32>
  %3 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %4 = "tf.Neg"(%3) : (tensor<2xf32>) -> tensor<2xf32>
  %5 = "tf.AddV2"(%zeros, %x) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %2, %4, %5 : tensor<2xf32>, tensor<2xf32>, tensor<3x2xf32>
}

// The product goes before it can look through the tile.
func.func @tile_times_ones(%x: tensor<2x1xf32>) -> tensor<2x4xf32> {
  %copies = "tf.Const"() {value = dense<[1, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %ones = "tf.Const"() {value = dense<1.0> : tensor<2x4xf32>} : () -> tensor<2x4xf32>
  %0 = "tf.Tile"(%x, %copies) : (tensor<2x1xf32>, tensor<2xi32>) -> tensor<2x4xf32>
  %1 = "tf.Mul"(%0, %ones) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// The known sizes of a shape fold, and the shape is found again when it is put back together.
func.func @partial_shape(%x: tensor<?x7xf32>) -> (tensor<i32>, tensor<2xi32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %one = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %two = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %shape = "tf.Shape"(%x) : (tensor<?x7xf32>) -> tensor<2xi32>
  %batch = "tf.StridedSlice"(%shape, %zero, %one, %one) {shrink_axis_mask = 1} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %width = "tf.StridedSlice"(%shape, %one, %two, %one) {shrink_axis_mask = 1} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %again = "tf.Pack"(%batch, %width) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  return %width, %again : tensor<i32>, tensor<2xi32>
}

// -----

// A splat may have any size. What would have to be spelled out stays.
func.func @huge() -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<?xi64>) {
  %sizes = "tf.Const"() {value = dense<1000000> : tensor<2xi32>} : () -> tensor<2xi32>
  %splat = "tf.Const"() {value = dense<2.0> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %mixed = "tf.Const"() {value = dense<[[1.0, 2.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %one = "tf.Const"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
  %limit = "tf.Const"() {value = dense<1000000000000> : tensor<i64>} : () -> tensor<i64>
  %0 = "tf.Tile"(%splat, %sizes) : (tensor<2x1xf32>, tensor<2xi32>) -> tensor<*xf32>
  %1 = "tf.Square"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  %2 = "tf.Tile"(%mixed, %sizes) : (tensor<1x2xf32>, tensor<2xi32>) -> tensor<*xf32>
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %3 = "tf.Cumsum"(%1, %axis) : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  %4 = "tf.Range"(%one, %limit, %one) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  return %1, %2, %3, %4 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<?xi64>
}

// A result may have 2^16 bits, or twice as many as the operands.
func.func @size_policy() -> (tensor<2048xf32>, tensor<2049xf32>) {
  %x = "tf.Const"() {value = dense<2.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %few = "tf.Const"() {value = dense<2048> : tensor<1xi32>} : () -> tensor<1xi32>
  %many = "tf.Const"() {value = dense<2049> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.Tile"(%x, %few) : (tensor<1xf32>, tensor<1xi32>) -> tensor<2048xf32>
  %1 = "tf.Tile"(%x, %many) : (tensor<1xf32>, tensor<1xi32>) -> tensor<2049xf32>
  return %0, %1 : tensor<2048xf32>, tensor<2049xf32>
}
