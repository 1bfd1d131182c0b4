// RUN: --tf-optimize

func.func @f(%x: tensor<2x8xf32>, %u: tensor<?xf32>) -> (tensor<2x8xcomplex<f32>>, tensor<?xcomplex<f32>>) {
  %c = "tf.Cast"(%x) : (tensor<2x8xf32>) -> tensor<2x8xcomplex<f32>>
  %y = "tf.FFT"(%c) : (tensor<2x8xcomplex<f32>>) -> tensor<2x8xcomplex<f32>>
  %d = "tf.Cast"(%u) : (tensor<?xf32>) -> tensor<?xcomplex<f32>>
  %z = "tf.FFT"(%d) : (tensor<?xcomplex<f32>>) -> tensor<?xcomplex<f32>>
  return %y, %z : tensor<2x8xcomplex<f32>>, tensor<?xcomplex<f32>>
}
