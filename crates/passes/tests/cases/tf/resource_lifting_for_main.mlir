// RUN: --tf-resource-op-lifting-for-main-function
func.func @main(%v: tensor<!tf_type.resource<tensor<4xf32>>>, %x: tensor<4xf32>) {
  "tf.StatefulPartitionedCall"(%v, %x) {f = @store, config = "", config_proto = "", executor_type = ""} : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
  return
}
func.func private @store(%v: tensor<!tf_type.resource<tensor<4xf32>>>, %x: tensor<4xf32>) {
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
  return
}
