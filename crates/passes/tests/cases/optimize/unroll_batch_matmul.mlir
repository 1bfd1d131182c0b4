// RUN: --tf-unroll-batch-matmul

// Each side is broadcast along another dimension.
func.func @broadcast(%x: tensor<2x1x3x4xf32>, %y: tensor<2x5x4xf32>) -> tensor<2x2x3x5xf32> {
  %z = "tf.BatchMatMulV2"(%x, %y) {adj_y = true} : (tensor<2x1x3x4xf32>, tensor<2x5x4xf32>) -> tensor<2x2x3x5xf32>
  return %z : tensor<2x2x3x5xf32>
}

// Only a batch needs a known shape.
func.func @unknown(%x: tensor<?x3xf32>, %y: tensor<3x4xf32>, %b: tensor<?x2x3xf32>) -> (tensor<?x4xf32>, tensor<?x2x4xf32>) {
  %m = "tf.BatchMatMulV3"(%x, %y) : (tensor<?x3xf32>, tensor<3x4xf32>) -> tensor<?x4xf32>
  %n = "tf.BatchMatMulV2"(%b, %y) : (tensor<?x2x3xf32>, tensor<3x4xf32>) -> tensor<?x2x4xf32>
  return %m, %n : tensor<?x4xf32>, tensor<?x2x4xf32>
}

// -----

// A `MatMul` does not conjugate.
func.func @f(%x: tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>> {
  %a = "tf.BatchMatMulV2"(%x, %x) {adj_y = true} : (tensor<3x3xcomplex<f32>>, tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
  return %a : tensor<3x3xcomplex<f32>>
}

// -----

func.func @too_large(%x: tensor<70000x1x1xf32>) -> tensor<70000x1x1xf32> {
  %a = "tf.BatchMatMulV2"(%x, %x) : (tensor<70000x1x1xf32>, tensor<70000x1x1xf32>) -> tensor<70000x1x1xf32>
  return %a : tensor<70000x1x1xf32>
}

// -----

// There is no `MatMul` of this type.
func.func @short(%x: tensor<1x2x2xi16>) -> tensor<1x2x2xi16> {
  %y = "tf.BatchMatMulV2"(%x, %x) : (tensor<1x2x2xi16>, tensor<1x2x2xi16>) -> tensor<1x2x2xi16>
  return %y : tensor<1x2x2xi16>
}
