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
// -----
// The first user of a value is found after its own operand was merged, but not from another branch.
!t = tensor<f32>
func.func @f(%x: !t, %p: tensor<i1>) -> (!t, !t, !t) {
  %a = "tf.Sin"(%x) : (!t) -> !t
  %b = "tf.Cos"(%a) : (!t) -> !t
  %c = "tf.Sin"(%x) : (!t) -> !t
  %d = "tf.Cos"(%c) : (!t) -> !t
  %e = "tf.IfRegion"(%p) ({
    %0 = "tf.Exp"(%d) : (!t) -> !t
    "tf.Yield"(%0) : (!t) -> ()
  }, {
    %0 = "tf.Exp"(%d) : (!t) -> !t
    %1 = "tf.Exp"(%b) : (!t) -> !t
    %2 = "tf.Mul"(%0, %1) : (!t, !t) -> !t
    "tf.Yield"(%2) : (!t) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !t
  return %b, %d, %e : !t, !t, !t
}
