// RUN: --tf-batch-matmul-to-tf-einsum

func.func @f(%x: tensor<2x3x3xf32>, %u: tensor<*xf32>) -> (tensor<2x3x3xf32>, tensor<2x3x3xf32>, tensor<*xf32>) {
  %a = "tf.BatchMatMul"(%x, %x) : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %b = "tf.BatchMatMulV2"(%x, %x) {adj_x = true, adj_y = true} : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %c = "tf.BatchMatMulV2"(%u, %x) : (tensor<*xf32>, tensor<2x3x3xf32>) -> tensor<*xf32>
  return %a, %b, %c : tensor<2x3x3xf32>, tensor<2x3x3xf32>, tensor<*xf32>
}

// -----

// An einsum does not conjugate.
func.func @f(%x: tensor<2x3x3xcomplex<f32>>) -> tensor<2x3x3xcomplex<f32>> {
  %a = "tf.BatchMatMulV2"(%x, %x) {adj_x = true} : (tensor<2x3x3xcomplex<f32>>, tensor<2x3x3xcomplex<f32>>) -> tensor<2x3x3xcomplex<f32>>
  return %a : tensor<2x3x3xcomplex<f32>>
}
