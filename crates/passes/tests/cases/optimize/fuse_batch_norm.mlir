// RUN: --tf-gpu-op-fusion

// The side input is made after the batch norm.
func.func @side(%x: tensor<1x2x2x2xf32>, %s: tensor<2xf32>) -> (tensor<1x2x2x2xf32>, tensor<2xf32>) {
  %y, %a, %b, %c, %d, %e = "tf.FusedBatchNormV3"(%x, %s, %s, %s, %s) {is_training = false} : (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  %n = "tf.Neg"(%x) : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %z = "tf.AddV2"(%n, %y) : (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %r = "tf.Relu"(%z) : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %r, %a : tensor<1x2x2x2xf32>, tensor<2xf32>
}

func.func @training(%x: tensor<1x2x2x2xf32>, %s: tensor<2xf32>) -> tensor<1x2x2x2xf32> {
  %y, %a, %b, %c, %d, %e = "tf.FusedBatchNormV3"(%x, %s, %s, %s, %s) : (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  %r = "tf.Relu"(%y) : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %r : tensor<1x2x2x2xf32>
}

// -----

// The kernel would not broadcast the side input.
func.func @f(%x: tensor<1x2x2x2xf32>, %s: tensor<2xf32>) -> tensor<1x2x2x2xf32> {
  %y, %a, %b, %c, %d, %e = "tf.FusedBatchNormV3"(%x, %s, %s, %s, %s) {is_training = false} : (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  %z = "tf.AddV2"(%y, %s) : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %r = "tf.Relu"(%z) : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %r : tensor<1x2x2x2xf32>
}
