// RUN: --canonicalize=max-iterations=1 test-convergence

func.func @at_rest(%a: tensor<2xf32>) -> (tensor<2xf32>) {
  %x = "tf.AddV2"(%a, %a) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %x : tensor<2xf32>
}

// -----

func.func @still_changing(%a: tensor<2xf32>) -> (tensor<2xf32>) {
  %x = "tf.Add"(%a, %a) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %x : tensor<2xf32>
}
