// RUN: --tf-order-by-dialect

// The read needs nothing of StableHLO, but must follow the write.
func.func @f(%x: tensor<f32>, %v: tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %a = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
  %b = "stablehlo.negate"(%a) : (tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%v, %b) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %r = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %c = "stablehlo.sine"(%x) : (tensor<f32>) -> tensor<f32>
  %d = "tf.Cos"(%x) : (tensor<f32>) -> tensor<f32>
  return %r, %c, %d : tensor<f32>, tensor<f32>, tensor<f32>
}
