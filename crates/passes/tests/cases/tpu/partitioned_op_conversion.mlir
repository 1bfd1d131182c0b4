// RUN: --tf-tpu-partitioned-op-conversion

func.func @both_ways(%a: tensor<2x?xf32>, %v: tensor<!tf_type.resource<tensor<4xf32>>>) {
  "tf.TPUReplicateMetadata"() {num_replicas = 1, num_cores_per_replica = 3} : () -> ()
  %0 = "tf.TPUPartitionedInput"(%a, %a, %a) {partition_dim = 1, _XlaSharding = "s", _XlaShardingV2 = "t", device = "d"} : (tensor<2x?xf32>, tensor<2x?xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>
  %1:3 = "tf.TPUPartitionedOutput"(%0) : (tensor<2x?xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  %2 = "tf.TPUPartitionedInput"(%v, %v, %v) {partition_dim = -1} : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<!tf_type.resource<tensor<4xf32>>>, tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<!tf_type.resource<tensor<4xf32>>>
  return
}

// -----

func.func @no_metadata(%a: tensor<4xf32>) {
  %0 = "tf.TPUPartitionedInput"(%a, %a) {partition_dim = 0} : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @untyped_variable(%v: tensor<!tf_type.resource>) {
  %0 = "tf.TPUPartitionedInput"(%v, %v) {partition_dim = -1} : (tensor<!tf_type.resource>, tensor<!tf_type.resource>) -> tensor<!tf_type.resource>
  return
}

// -----

func.func @scalar(%a: tensor<f32>) {
  %0 = "tf.TPUPartitionedInput"(%a, %a) {partition_dim = 0} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}
