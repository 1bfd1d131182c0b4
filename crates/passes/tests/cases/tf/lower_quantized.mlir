// RUN: --tf-lower-quantized

func.func @f(%s: tensor<2x!tf_type.qint8>, %u: tensor<2x!tf_type.quint8>, %min: tensor<f32>, %max: tensor<f32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %a = "tf.Dequantize"(%s, %min, %max) : (tensor<2x!tf_type.qint8>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
  %b = "tf.Dequantize"(%u, %min, %max) : (tensor<2x!tf_type.quint8>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
  %c = "tf.Dequantize"(%u, %min, %max) {mode = "SCALED"} : (tensor<2x!tf_type.quint8>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
  return %a, %b, %c : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}
