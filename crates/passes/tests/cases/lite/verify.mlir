// RUN:
func.func @f(%a: tensor<2xf32>) {
  %0 = tfl.add %a, %a {fused_activation_function = "GELU"} : tensor<2xf32>
  return
}
// -----
func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %0 = tfl.pow(%a, %b) : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}
// -----
func.func @f(%a: tensor<2xf32>) {
  %0 = "tfl.batch_matmul"(%a, %a) : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
  return
}
// -----
func.func @f(%a: tensor<2x2xf32>) {
  %0 = "tfl.concatenation"(%a, %a) {axis = -1 : i32, fused_activation_function = "NONE"} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x5xf32>
  return
}
// -----
func.func @f(%a: tensor<2x3xf32>) {
  %0:2 = "tfl.unpack"(%a) {axis = 1 : i32, num = 2 : i32} : (tensor<2x3xf32>) -> (tensor<3xf32>, tensor<3xf32>)
  return
}
// -----
func.func @f(%a: tensor<2x3xf32>, %shape: tensor<1xi32>) {
  %0 = "tfl.reshape"(%a, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<5xf32>
  return
}
// -----
func.func @f(%a: tensor<2xf32>) {
  %0 = quant.dcast %a : tensor<2xf32> to tensor<2xf32>
  return
}
// -----
func.func @f(%a: tensor<2xf32>) {
  %0 = "tfl.tanh"(%a) : (tensor<2xf32>) -> tensor<2xf16>
  return
}
// -----
func.func @f(%a: tensor<1x9x9x3xf32>, %w: tensor<8x3x3x3xf32>, %b: tensor<8xf32>) {
  %0 = "tfl.conv_2d"(%a, %w, %b) {dilation_h_factor = 2 : i32, dilation_w_factor = 1 : i32, stride_h = 1 : i32, stride_w = 2 : i32,
    fused_activation_function = "NONE", padding = "VALID"} : (tensor<1x9x9x3xf32>, tensor<8x3x3x3xf32>, tensor<8xf32>) -> tensor<1x9x9x8xf32>
  return
}
// -----
func.func @f(%a: tensor<5x1x2x3xf32>, %b: tensor<6x4x3xf32>) {
  %0 = "tfl.batch_matmul"(%a, %b) {adj_y = true} : (tensor<5x1x2x3xf32>, tensor<6x4x3xf32>) -> tensor<5x2x4xf32>
  return
}
// -----
func.func @f(%a: tensor<2x3xf32>) {
  %order = arith.constant dense<[1, -1]> : tensor<2xi32>
  %0 = "tfl.transpose"(%a, %order) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return
}
// -----
func.func @f(%a: tensor<5xf32>) {
  %axis = arith.constant dense<0> : tensor<i32>
  %0:2 = "tfl.split"(%axis, %a) {num_splits = 2 : i32} : (tensor<i32>, tensor<5xf32>) -> (tensor<?xf32>, tensor<?xf32>)
  return
}
// -----
func.func @f(%a: tensor<5xf32>) {
  %axis = arith.constant dense<0> : tensor<i32>
  %sizes = arith.constant dense<[2, 2]> : tensor<2xi32>
  %0:2 = "tfl.split_v"(%a, %sizes, %axis) {num_splits = 2 : i32} : (tensor<5xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}
// -----
func.func @f(%a: tensor<5xf32>) {
  %three = arith.constant dense<3> : tensor<1xi32>
  %0 = "tfl.slice"(%a, %three, %three) : (tensor<5xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xf32>
  return
}
// -----
func.func @f(%at: tensor<3x1xi32>, %rows: tensor<3x5xf32>) {
  %shape = arith.constant dense<[8, 4]> : tensor<2xi32>
  %0 = "tfl.scatter_nd"(%at, %rows, %shape) : (tensor<3x1xi32>, tensor<3x5xf32>, tensor<2xi32>) -> tensor<8x4xf32>
  return
}
