// RUN: --tf-functional-to-executor-conversion

func.func @repeats(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %0 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
  return %0, %x, %0 : tensor<f32>, tensor<f32>, tensor<f32>
}
func.func @nothing() {
  return
}
func.func private @declared(tensor<f32>)
func.func @done() {
  tf_executor.graph {
    %c = tf_executor.island wraps "tf.NoOp"() : () -> ()
    tf_executor.fetch
  }
  return
}
