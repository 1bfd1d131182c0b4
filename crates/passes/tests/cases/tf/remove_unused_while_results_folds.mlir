// RUN: --tf-remove-unused-while-results

// The pass also folds, and erases what is dead.
func.func @f() -> tensor<i32> {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.AddV2"(%one, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %two : tensor<i32>
}
