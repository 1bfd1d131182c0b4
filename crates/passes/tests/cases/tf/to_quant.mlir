// RUN: --tf-to-quant

func.func @f(%x: tensor<8x2xf32>, %unknown: tensor<f32>) -> (tensor<8x2xf32>, tensor<8x2xf32>, tensor<8x2xf32>) {
  %min = "tf.Const"() {value = dense<-1.0> : tensor<f32>} : () -> tensor<f32>
  %max = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %a = "tf.FakeQuantWithMinMaxVars"(%x, %min, %max) {num_bits = 4} : (tensor<8x2xf32>, tensor<f32>, tensor<f32>) -> tensor<8x2xf32>
  %mins = "tf.Const"() {value = dense<[-1.0, 0.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %maxes = "tf.Const"() {value = dense<2.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %b = "tf.FakeQuantWithMinMaxVarsPerChannel"(%x, %mins, %maxes) {narrow_range = true} : (tensor<8x2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<8x2xf32>
  %c = "tf.FakeQuantWithMinMaxVars"(%x, %min, %unknown) : (tensor<8x2xf32>, tensor<f32>, tensor<f32>) -> tensor<8x2xf32>
  return %a, %b, %c : tensor<8x2xf32>, tensor<8x2xf32>, tensor<8x2xf32>
}
