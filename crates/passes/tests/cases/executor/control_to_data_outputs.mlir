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

// -----
// The chains of nested loops.
func.func @inner(%arg0: tensor<!tf_type.resource<tensor<f32>>>, %arg1: tensor<!tf_type.resource<tensor<f32>>>, %arg2: tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) {
  %0:3 = tf_executor.graph {
    %control = tf_executor.island wraps "tf.AssignVariableOp"(%arg0, %arg2) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    %control_0 = tf_executor.island wraps "tf.AssignVariableOp"(%arg1, %arg2) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    tf_executor.fetch %arg0, %arg1, %arg2, %control, %control_0 : tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, !tf_executor.control, !tf_executor.control
  }
  return %0#0, %0#1, %0#2 : tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>
}
func.func @inner_cond(%arg0: tensor<!tf_type.resource<tensor<f32>>>, %arg1: tensor<!tf_type.resource<tensor<f32>>>, %arg2: tensor<f32>) -> tensor<f32> {
  %0 = tf_executor.graph {
    tf_executor.fetch %arg2 : tensor<f32>
  }
  return %0 : tensor<f32>
}
func.func @outer(%arg0: tensor<!tf_type.resource<tensor<f32>>>, %arg1: tensor<!tf_type.resource<tensor<f32>>>, %arg2: tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) {
  %0:3 = tf_executor.graph {
    %control = tf_executor.island wraps "tf.AssignVariableOp"(%arg0, %arg2) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    %outputs:3, %control_0 = tf_executor.island(%control) wraps "tf.While"(%arg0, %arg1, %arg2) <{body = @inner, cond = @inner_cond, is_stateless = false}> : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>)
    %control_1 = tf_executor.island(%control_0) wraps "tf.AssignVariableOp"(%arg1, %arg2) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    tf_executor.fetch %arg0, %arg1, %arg2, %control_1 : tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, !tf_executor.control
  }
  return %0#0, %0#1, %0#2 : tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>
}
func.func @outer_cond(%arg0: tensor<!tf_type.resource<tensor<f32>>>, %arg1: tensor<!tf_type.resource<tensor<f32>>>, %arg2: tensor<f32>) -> tensor<f32> {
  %0 = tf_executor.graph {
    tf_executor.fetch %arg2 : tensor<f32>
  }
  return %0 : tensor<f32>
}
func.func @main(%arg0: tensor<!tf_type.resource<tensor<f32>>>, %arg1: tensor<!tf_type.resource<tensor<f32>>>, %arg2: tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) {
  %0:3 = tf_executor.graph {
    %outputs:3, %control = tf_executor.island wraps "tf.While"(%arg0, %arg1, %arg2) <{body = @outer, cond = @outer_cond, is_stateless = false}> : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>)
    tf_executor.fetch %arg0, %arg1, %arg2, %control : tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, !tf_executor.control
  }
  return %0#0, %0#1, %0#2 : tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>
}
