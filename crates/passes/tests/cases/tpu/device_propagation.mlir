// RUN: --tf-tpu-device-propagation

func.func @f(%x: tensor<f32> {tf.device = "/job:w/replica:0/task:0/device:TPU:0"}, %y: tensor<f32> {tf.device = "/job:w/replica:0/task:0/device:TPU:1"}) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %out:3 = tf_executor.graph {
    %a, %c0 = tf_executor.island wraps "tf.Identity"(%x) : (tensor<f32>) -> tensor<f32>
    %b, %c1 = tf_executor.island wraps "tf.Identity"(%a) : (tensor<f32>) -> tensor<f32>
    %c, %c2 = tf_executor.island wraps "tf.Abs"(%y) : (tensor<f32>) -> tensor<f32>
    %d:2, %c3 = tf_executor.island wraps "tf.IdentityN"(%x, %y) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
    tf_executor.fetch %b, %c, %d#0 : tensor<f32>, tensor<f32>, tensor<f32>
  }
  return %out#0, %out#1, %out#2 : tensor<f32>, tensor<f32>, tensor<f32>
}
