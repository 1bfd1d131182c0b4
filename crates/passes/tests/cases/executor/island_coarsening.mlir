// RUN: --tf-executor-island-coarsening

func.func @diamond(%x: tensor<f32>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %a, %c0 = tf_executor.island wraps "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    %b, %c1 = tf_executor.island wraps "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
    %c, %c2 = tf_executor.island wraps "tf.Exp"(%a) : (tensor<f32>) -> tensor<f32>
    %d, %c3 = tf_executor.island wraps "tf.Mul"(%b, %c) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %c4 = tf_executor.island wraps "tf.Report"(%a) : (tensor<f32>) -> ()
    tf_executor.fetch %d, %c4 : tensor<f32>, !tf_executor.control
  }
  return %out#0 : tensor<f32>
}

// -----

func.func @around_a_switch(%x: tensor<f32>, %p: tensor<i1>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %a, %c0 = tf_executor.island wraps "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    %y, %c1 = tf_executor.island wraps "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
    %f, %t, %sc = tf_executor.Switch %y, %p : tensor<f32>
    %b, %c2 = tf_executor.island wraps "tf.Exp"(%t) : (tensor<f32>) -> tensor<f32>
    %c, %c3 = tf_executor.island wraps "tf.Mul"(%b, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %m, %i, %mc = tf_executor.Merge %f, %c : tensor<f32>
    tf_executor.fetch %m : tensor<f32>
  }
  return %out#0 : tensor<f32>
}
