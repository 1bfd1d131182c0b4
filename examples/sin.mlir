module attributes {tf.versions = {producer = 2474 : i32}} {
  func.func @main(%a: tensor<f32>, %b: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
    %y:2 = tf_executor.graph {
      %meta = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "step", num_replicas = 2, num_cores_per_replica = 1, topology = "", device_assignment = [], padding_map = [], step_marker_location = "", use_spmd_for_xla_partitioning = false} : () -> ()
      %x, %0 = tf_executor.island wraps "tf.TPUReplicatedInput"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %sin, %1 = tf_executor.island(%meta) wraps "tf.Sin"(%x) {_tpu_replicate = "step"} : (tensor<f32>) -> tensor<f32>
      %out:2, %2 = tf_executor.island wraps "tf.TPUReplicatedOutput"(%sin) : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
      tf_executor.fetch %out#0, %out#1 : tensor<f32>, tensor<f32>
    }
    return %y#0, %y#1 : tensor<f32>, tensor<f32>
  }
}
