// A dense layer and a softmax, as JAX writes them in StableHLO. The program checks its own result.
module @jit_layer {
  func.func public @main() -> tensor<2x2xf32> {
    %x = stablehlo.constant dense<[[1.0, 0.0, 2.0], [0.0, 3.0, 0.0]]> : tensor<2x3xf32> loc("layer.py":3:8)
    %w = stablehlo.constant dense<[[2.0, 0.0], [1.0, 1.0], [-1.0, 0.0]]> : tensor<3x2xf32> loc("layer.py":4:8)
    %logits = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32> loc("layer.py":5:13)
    %y = call @softmax(%logits) : (tensor<2x2xf32>) -> tensor<2x2xf32> loc("layer.py":6:11)
    %even = stablehlo.constant dense<0.5> : tensor<2x2xf32>
    stablehlo.custom_call @check.expect_close(%y, %even) {has_side_effect = true} : (tensor<2x2xf32>, tensor<2x2xf32>) -> ()
    return %y : tensor<2x2xf32>
  }
  func.func private @softmax(%logits: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %powers = stablehlo.exponential %logits : tensor<2x2xf32> loc("layer.py":6:11)
    %zero = stablehlo.constant dense<0.0> : tensor<f32> loc("layer.py":6:11)
    %sums = stablehlo.reduce(%powers init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x2xf32>, tensor<f32>) -> tensor<2xf32> loc("layer.py":6:11)
    %spread = stablehlo.broadcast_in_dim %sums, dims = [0] : (tensor<2xf32>) -> tensor<2x2xf32> loc("layer.py":6:11)
    %y = stablehlo.divide %powers, %spread : tensor<2x2xf32> loc("layer.py":6:11)
    return %y : tensor<2x2xf32>
  }
}
