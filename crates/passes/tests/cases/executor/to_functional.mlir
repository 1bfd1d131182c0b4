// RUN: --tf-executor-to-functional-conversion
func.func @islands_dissolve_in_order(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %r:2 = tf_executor.graph {
    %a, %done = tf_executor.island wraps "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    %b, %later = tf_executor.island(%done) {
      %n = "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
      tf_executor.yield %n : tensor<f32>
    }
    tf_executor.fetch %b, %x, %later : tensor<f32>, tensor<f32>, !tf_executor.control
  }
  return %r#0, %r#1 : tensor<f32>, tensor<f32>
}
// -----
func.func @switch_is_refused(%x: tensor<f32>, %p: tensor<i1>) {
  tf_executor.graph {
    %no, %yes, %done = tf_executor.Switch %x, %p : tensor<f32>
  }
  return
}
