// RUN: --tf-executor-check-control-dependencies

!v = tensor<!tf_type.resource<tensor<f32>>>

// Only the write of `%w` waits for no reason.
func.func @f(%v: !v, %w: !v, %x: tensor<f32>) {
  tf_executor.graph {
    %a = tf_executor.island wraps "tf.AssignVariableOp"(%v, %x) : (!v, tensor<f32>) -> ()
    %b = tf_executor.island(%a) wraps "tf.NoOp"() : () -> ()
    %c = tf_executor.island(%b) wraps "tf.AssignVariableOp"(%w, %x) : (!v, tensor<f32>) -> ()
    %d = tf_executor.island(%b) wraps "tf.AssignVariableOp"(%v, %x) : (!v, tensor<f32>) -> ()
    %e = tf_executor.island(%a, %d) wraps "tf.AssignVariableOp"(%v, %x) : (!v, tensor<f32>) -> ()
    tf_executor.fetch
  }
  return
}

func.func @no_graph() {
  return
}
