// RUN: --cse

func.func @operands_in_any_order(%a: tensor<f32>, %b: tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  %x = "tf.AddV2"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %y = "tf.AddV2"(%b, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %z = "tf.Sub"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %w = "tf.Sub"(%b, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %x, %y, %z, %w : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

func.func @reads_up_to_a_write(%r: tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<f32>, tensor<f32>) {
  %x = "tf.ReadVariableOp"(%r) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %y = "tf.ReadVariableOp"(%r) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  "tf.AssignVariableOp"(%r, %y) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %z = "tf.ReadVariableOp"(%r) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %x, %z : tensor<f32>, tensor<f32>
}
