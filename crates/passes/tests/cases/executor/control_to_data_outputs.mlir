// RUN: --tf-executor-convert-control-to-data-outputs

func.func @main(%a: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 0}, %b: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 1}, %x: tensor<4xf32>) {
  tf_executor.graph {
    %r:3, %c = tf_executor.island wraps "tf.While"(%a, %b, %x) {cond = @cond, body = @body, is_stateless = false} : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>)
    tf_executor.fetch %c : !tf_executor.control
  }
  return
}
func.func @cond(%a: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 0}, %b: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 1}, %x: tensor<4xf32>) -> (tensor<i1>) {
  %out:1 = tf_executor.graph {
    %p, %c = tf_executor.island wraps "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
    tf_executor.fetch %p : tensor<i1>
  }
  return %out#0 : tensor<i1>
}
func.func @body(%a: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 0}, %b: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 1}, %x: tensor<4xf32>) -> (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) {
  %out:3 = tf_executor.graph {
    %c0 = tf_executor.island wraps "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
    %c1 = tf_executor.island wraps "tf.AssignVariableOp"(%b, %x) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
    %c2 = tf_executor.island(%c0) wraps "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
    tf_executor.fetch %a, %b, %x, %c1, %c2 : tensor<!tf_type.resource<tensor<4xf32>>>, tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>, !tf_executor.control, !tf_executor.control
  }
  return %out#0, %out#1, %out#2 : tensor<!tf_type.resource<tensor<4xf32>>>, tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>
}

// -----

func.func @no_graph() {
  return
}
