// RUN: --tf-standard-pipeline

// Only the comparison of integers is inverted.
func.func @main(%x: tensor<f32>, %y: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>) -> (tensor<i1>, tensor<i1>) {
  %a = "tf.Less"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %b = "tf.LogicalNot"(%a) : (tensor<i1>) -> tensor<i1>
  %c = "tf.Less"(%i, %j) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %d = "tf.LogicalNot"(%c) : (tensor<i1>) -> tensor<i1>
  return %b, %d : tensor<i1>, tensor<i1>
}
