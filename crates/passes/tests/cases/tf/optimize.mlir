// RUN: --tf-optimize

func.func @scale_moves_into_the_filter(%x: tensor<1x4x4x2xf32>) -> (tensor<1x4x4x2xf32>) {
  %w = arith.constant dense<2.0> : tensor<1x1x2x2xf32>
  %b = arith.constant dense<[1.0,3.0]> : tensor<2xf32>
  %k = arith.constant dense<[2.0,5.0]> : tensor<2xf32>
  %c = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x4x4x2xf32>
  %d = "tf.BiasAdd"(%c, %b) : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  %e = "tf.Mul"(%d, %k) : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  return %e : tensor<1x4x4x2xf32>
}

// -----

func.func @convolution_with_two_users(%x: tensor<1x4x4x2xf32>) -> (tensor<1x4x4x2xf32>, tensor<1x4x4x2xf32>) {
  %w = arith.constant dense<2.0> : tensor<1x1x2x2xf32>
  %k = arith.constant dense<[2.0,5.0]> : tensor<2xf32>
  %c = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x4x4x2xf32>
  %e = "tf.Mul"(%c, %k) : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  return %c, %e : tensor<1x4x4x2xf32>, tensor<1x4x4x2xf32>
}

// -----

func.func @reshape_only_drops_ones(%a: tensor<1x8x1x1x3xf32>) -> (tensor<8x6x3xf32>) {
  %t = "tf.Const"() <{value = dense<[1,8,6,1,3]> : tensor<5xi32>}> : () -> tensor<5xi32>
  %b = "tf.BroadcastTo"(%a, %t) : (tensor<1x8x1x1x3xf32>, tensor<5xi32>) -> tensor<1x8x6x1x3xf32>
  %u = "tf.Const"() <{value = dense<[8,6,3]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %v = "tf.Reshape"(%b, %u) : (tensor<1x8x6x1x3xf32>, tensor<3xi32>) -> tensor<8x6x3xf32>
  return %v : tensor<8x6x3xf32>
}

// -----

func.func @reshape_joins_dimensions(%a: tensor<1x3xf32>) -> (tensor<6xf32>) {
  %t = "tf.Const"() <{value = dense<[2,3]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %b = "tf.BroadcastTo"(%a, %t) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %u = "tf.Const"() <{value = dense<[6]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v = "tf.Reshape"(%b, %u) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  return %v : tensor<6xf32>
}
