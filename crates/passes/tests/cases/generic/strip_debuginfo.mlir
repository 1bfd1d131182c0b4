// RUN: --strip-debuginfo --mlir-print-debuginfo --mlir-print-local-scope

func.func private @declared()
func.func @f(%x: tensor<f32>) -> tensor<f32> {
  %y = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
