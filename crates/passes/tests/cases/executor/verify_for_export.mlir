// RUN: --tf-verify-for-export

func.func @fine(%x: tensor<f32>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %y, %c = tf_executor.island wraps "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %y : tensor<f32>
  }
  return %out#0 : tensor<f32>
}

// -----

func.func @crowded(%a: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 0}, %b: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 1}) {
  tf_executor.graph {
    %y, %done = tf_executor.island {
      %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<4xf32>
      %1 = "tf.Neg"(%0) : (tensor<4xf32>) -> tensor<4xf32>
      "tf.AssignVariableOp"(%b, %1) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
      "tf.AssignVariableOp"(%a, %1) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
      "tf.Unknown"() : () -> ()
      tf_executor.yield %1 : tensor<4xf32>
    }
    tf_executor.fetch
  }
  return
}

// -----

func.func @no_graph() {
  return
}
