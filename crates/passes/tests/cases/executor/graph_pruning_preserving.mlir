// RUN: --tf-executor-graph-pruning=ops-to-preserve=tf.Neg

func.func @f(%x: tensor<f32>) {
  tf_executor.graph {
    %a, %c0 = tf_executor.island wraps "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    %b, %c1 = tf_executor.island wraps "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
    %c, %c2 = tf_executor.island wraps "tf.Exp"(%b) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch
  }
  return
}
