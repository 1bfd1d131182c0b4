// RUN: --tf-replicated-clustering-bridge-v2

// The call is inlined, its read is lifted out, and the first replica passes the shared inputs on.
module attributes {tf.versions = {producer = 1000 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @main(%v: tensor<!tf_type.resource<tensor<f32>>>, %w: tensor<f32>, %x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
    %0 = tf_executor.graph {
      %c0 = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "step", num_replicas = 2, num_cores_per_replica = 1, topology = "", device_assignment = [], step_marker_location = ""} : () -> ()
      %in, %c1 = tf_executor.island wraps "tf.TPUReplicatedInput"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<*xf32>
      %out, %c2 = tf_executor.island(%c0) wraps "tf.StatefulPartitionedCall"(%v, %w, %in) {config = "", config_proto = "", executor_type = "", f = @step, _tpu_replicate = "step"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %all:2, %c3 = tf_executor.island wraps "tf.TPUReplicatedOutput"(%out) : (tensor<*xf32>) -> (tensor<f32>, tensor<f32>)
      tf_executor.fetch %all#0 : tensor<f32>
    }
    return %0 : tensor<f32>
  }
  func.func private @step(%v: tensor<!tf_type.resource>, %w: tensor<*xf32>, %x: tensor<*xf32>) -> tensor<*xf32> {
    %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<*xf32>
    %1 = "tf.Add"(%0, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    %2 = "tf.Mul"(%1, %w) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    return %2 : tensor<*xf32>
  }
}
