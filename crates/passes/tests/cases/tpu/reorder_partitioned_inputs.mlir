// RUN: --tf-tpu-reorder-replicate-partitioned-inputs

// The first replica's input has another user, and stays.
func.func @three_cores(%a: tensor<4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %p = "tf.TPUPartitionedInputV2"(%a, %b, %c) {partition_dims = []} : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %q = "tf.TPUPartitionedInputV2"(%c, %a, %b) {partition_dims = []} : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %x = "tf.TPUReplicatedInput"(%p, %q) {index = 4} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %x, %p : tensor<4xf32>, tensor<4xf32>
}

// -----

func.func @packed_before_metadata(%a: tensor<4xf32>) -> tensor<4xf32> {
  %p = "tf.TPUPartitionedInputV2"(%a) {is_packed = true, partition_dims = []} : (tensor<4xf32>) -> tensor<4xf32>
  %q = "tf.TPUPartitionedInputV2"(%a) {is_packed = true, partition_dims = []} : (tensor<4xf32>) -> tensor<4xf32>
  %x = "tf.TPUReplicatedInput"(%p, %q) {index = 4} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  "tf.TPUReplicateMetadata"() {num_replicas = 2, num_cores_per_replica = 3} : () -> ()
  return %x : tensor<4xf32>
}

// -----

func.func @one_replica_whole(%a: tensor<4xf32>, %q: tensor<4xf32>) {
  %p = "tf.TPUPartitionedInputV2"(%a, %a) {partition_dims = []} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %x = "tf.TPUReplicatedInput"(%p, %q) {index = 4} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @unlike(%a: tensor<4xf32>) {
  %p = "tf.TPUPartitionedInputV2"(%a, %a) {_XlaSharding = "", partition_dims = []} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %q = "tf.TPUPartitionedInputV2"(%a, %a) {partition_dims = []} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %x = "tf.TPUReplicatedInput"(%p, %q) {index = 4} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}
