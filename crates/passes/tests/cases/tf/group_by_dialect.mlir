// RUN: --tf-group-by-dialect

func.func @f(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %a = "stablehlo.abs"(%x) : (tensor<f32>) -> tensor<f32>
  %b = "stablehlo.negate"(%a) : (tensor<f32>) -> tensor<f32>
  %c = "tf.IfRegion"(%p) ({
    %n = "tf.Neg"(%b) : (tensor<f32>) -> tensor<f32>
    %s = "stablehlo.sine"(%n) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%s) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
  return %c : tensor<f32>
}

// -----

func.func @ends_in_unknown_op(%x: tensor<f32>) {
  %y = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  "tf.Leave"(%y) : (tensor<f32>) -> ()
}
