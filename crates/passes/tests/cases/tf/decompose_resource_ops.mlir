// RUN: --tf-device-decompose-resource-ops
func.func @main(%v: tensor<!tf_type.resource<tensor<4xf32>>>, %delta: tensor<4xf32>) {
  "tf.AssignSubVariableOp"(%v, %delta) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
  return
}
