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

// -----

// An input has the cores of the cluster that uses it.
func.func @two_clusters(%a: tensor<4xf32>, %b: tensor<4xf32>) {
  "tf.TPUReplicateMetadata"() {_replication_info = "first", num_replicas = 1, num_cores_per_replica = 1} : () -> ()
  %p = "tf.TPUPartitionedInputV2"(%a, %b) {partition_dims = []} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %x = "tf.TPUReplicatedInput"(%p) : (tensor<4xf32>) -> tensor<4xf32>
  "tf.TPUReplicateMetadata"() {_replication_info = "second", num_replicas = 1, num_cores_per_replica = 2} : () -> ()
  %y = "tf.Neg"(%x) {_replication_info = "second"} : (tensor<4xf32>) -> tensor<4xf32>
  return
}
