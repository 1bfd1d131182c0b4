// RUN: --tf-standard-pipeline

func.func @f(%x: tensor<8xf32>) -> tensor<8xcomplex<f32>> {
  %c = "tf.Cast"(%x) : (tensor<8xf32>) -> tensor<8xcomplex<f32>>
  %y = "tf.FFT"(%c) : (tensor<8xcomplex<f32>>) -> tensor<8xcomplex<f32>>
  return %y : tensor<8xcomplex<f32>>
}
