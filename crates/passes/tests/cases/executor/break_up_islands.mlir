// RUN: --tf-executor-break-up-islands

func.func @effects(%a: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 0}, %b: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 1}) -> (tensor<4xf32>) {
  %out:1 = tf_executor.graph {
    %y, %done = tf_executor.island {
      %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<4xf32>
      %1 = "tf.Neg"(%0) : (tensor<4xf32>) -> tensor<4xf32>
      "tf.AssignVariableOp"(%b, %1) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
      "tf.AssignVariableOp"(%a, %1) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
      "tf.Unknown"() : () -> ()
      tf_executor.yield %1 : tensor<4xf32>
    }
    %after = tf_executor.island(%done) wraps "tf.NoOp"() : () -> ()
    tf_executor.fetch %y : tensor<4xf32>
  }
  return %out#0 : tensor<4xf32>
}

// -----

func.func @empty_islands(%x: tensor<f32>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %y:2, %c = tf_executor.island {
      tf_executor.yield %x, %x : tensor<f32>, tensor<f32>
    }
    %d = tf_executor.island(%c) {
      tf_executor.yield
    }
    tf_executor.fetch %y#1, %d : tensor<f32>, !tf_executor.control
  }
  return %out#0 : tensor<f32>
}

// -----
// Error: no identity can stand in this island.
func.func @main(%x: i32) {
  tf_executor.graph {
    %y, %0 = tf_executor.island {
      tf_executor.yield %x : i32
    }
    tf_executor.fetch
  }
  return
}
