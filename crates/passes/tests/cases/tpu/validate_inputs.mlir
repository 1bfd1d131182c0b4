// RUN: --tf-tpu-validate-inputs

func.func @f(%x: tensor<f32>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %m = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2} : () -> ()
    %a, %c0 = tf_executor.island wraps "tf.TPUReplicatedInput"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %b, %c1 = tf_executor.island wraps "tf.Abs"(%a) {_tpu_replicate = "c"} : (tensor<f32>) -> tensor<f32>
    %o:2, %c2 = tf_executor.island wraps "tf.TPUReplicatedOutput"(%b) : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
    tf_executor.fetch %o#0 : tensor<f32>
  }
  return %out#0 : tensor<f32>
}

// -----

func.func @too_many_replicas(%x: tensor<f32>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %m = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2} : () -> ()
    %a, %c0 = tf_executor.island wraps "tf.TPUReplicatedInput"(%x, %x, %x) : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<f32>
    %b, %c1 = tf_executor.island wraps "tf.Abs"(%a) {_tpu_replicate = "c"} : (tensor<f32>) -> tensor<f32>
    %o:2, %c2 = tf_executor.island wraps "tf.TPUReplicatedOutput"(%b) : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
    tf_executor.fetch %o#0 : tensor<f32>
  }
  return %out#0 : tensor<f32>
}
