// RUN: --tf-device-decompose-resource-ops
func.func @main(%v: tensor<!tf_type.resource<tensor<4xf32>>>, %delta: tensor<4xf32>) {
  "tf.AssignSubVariableOp"(%v, %delta) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
  return
}

// -----
// Booleans cannot be added, so the op stays.
func.func @main(%v: tensor<!tf_type.resource>, %x: tensor<i1>) {
  "tf.AssignAddVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<i1>) -> ()
  return
}
