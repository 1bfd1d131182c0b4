// RUN: --tf-executor-graph-pruning

func.func @live_loop(%x: tensor<f32>, %p: tensor<i1>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %next, %token, %c0 = tf_executor.NextIteration.Source : tensor<f32>
    %in, %c1 = tf_executor.Enter %x frame "loop" : tensor<f32>
    %y, %i, %c2 = tf_executor.Merge %in, %next : tensor<f32>
    %f, %t, %sc = tf_executor.Switch %y, %p : tensor<f32>
    %step, %c3 = tf_executor.island wraps "tf.Neg"(%t) : (tensor<f32>) -> tensor<f32>
    tf_executor.NextIteration.Sink [%token] %step : tensor<f32>
    %end, %c4 = tf_executor.Exit %f : tensor<f32>
    %dead, %c5 = tf_executor.island wraps "tf.Exp"(%end) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %end : tensor<f32>
  }
  return %out#0 : tensor<f32>
}

// -----

func.func @dead_loop(%x: tensor<f32>, %p: tensor<i1>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %next, %token, %c0 = tf_executor.NextIteration.Source : tensor<f32>
    %in, %c1 = tf_executor.Enter %x frame "loop" : tensor<f32>
    %y, %i, %c2 = tf_executor.Merge %in, %next : tensor<f32>
    %f, %t, %sc = tf_executor.Switch %y, %p : tensor<f32>
    %step, %c3 = tf_executor.island wraps "tf.Neg"(%t) : (tensor<f32>) -> tensor<f32>
    tf_executor.NextIteration.Sink [%token] %step : tensor<f32>
    %end, %c4 = tf_executor.Exit %f : tensor<f32>
    %dead, %c5 = tf_executor.island wraps "tf.Exp"(%end) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %x : tensor<f32>
  }
  return %out#0 : tensor<f32>
}

// -----

// A version 1 graph has no fetches yet, so all of it stays.
func.func @main(%x: tensor<f32>) {
  tf_executor.graph {
    %y, %c = tf_executor.island wraps "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch
  }
  return
}
