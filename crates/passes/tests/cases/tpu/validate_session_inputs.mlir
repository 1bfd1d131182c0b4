// RUN: --tf-tpu-validate-session-inputs
func.func @main(%x: tensor<4xf32>, %which: tensor<i1>) -> tensor<4xf32> {
  %y = tf_executor.graph {
    %no, %yes, %done = tf_executor.Switch %x, %which : tensor<4xf32>
    tf_executor.fetch %yes : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}
