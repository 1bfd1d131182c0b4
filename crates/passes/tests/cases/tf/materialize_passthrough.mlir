// RUN: --tf-materialize-passthrough-op

func.func @replaced(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.MlirPassthroughOp"(%x) {mlir_module = "func.func @main(%a: tensor<f32>) -> tensor<f32> {\0A %0 = \22tf.Abs\22(%a) : (tensor<f32>) -> tensor<f32>\0A return %0 : tensor<f32>\0A}"} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @left_with_a_warning(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = "tf.MlirPassthroughOp"(%x) {mlir_module = "%%"} : (tensor<f32>) -> tensor<f32>
  %1 = "tf.MlirPassthroughOp"(%x) {mlir_module = "func.func @main() { return }"} : (tensor<f32>) -> tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}
