// RUN: --tf-remove-unused-while-results

// The pass also folds, and erases what is dead.
func.func @f() -> tensor<i32> {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.AddV2"(%one, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %two : tensor<i32>
}
// -----
// An empty island that waits for one other is that other.
func.func @f() {
  tf_executor.graph {
    %first = tf_executor.island wraps "tf.Effect"() : () -> ()
    %empty = tf_executor.island(%first) { tf_executor.yield }
    tf_executor.fetch %empty : !tf_executor.control
  }
  return
}
