// RUN: --tf-tpu-resource-partition

// The second cluster must see what the first wrote.
func.func @two_steps(%a: tensor<!tf_type.resource<tensor<4xf32>>>, %b: tensor<!tf_type.resource<tensor<4xf32>>>) {
  %v = "tf.TPUPartitionedInputV2"(%a, %b) {_XlaSharding = "{devices=[2]0,1}", partition_dims = [2]} : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<!tf_type.resource<tensor<8xf32>>>
  %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<8xf32>
  %1 = "tf_device.cluster_func"(%0) {func = @f, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<8xf32>) -> tensor<8xf32>
  "tf.AssignVariableOp"(%v, %1) : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<8xf32>) -> ()
  %2 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<8xf32>
  %3 = "tf_device.cluster_func"(%2) {func = @f, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<8xf32>) -> tensor<8xf32>
  return
}
func.func private @f(tensor<8xf32>) -> tensor<8xf32>

// -----

func.func @host_reads_a_copy(%a: tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<4xf32> {
  %v = "tf.TPUPartitionedInputV2"(%a, %a) {_XlaSharding = "{replicated}", partition_dims = []} : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<!tf_type.resource<tensor<4xf32>>>
  %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<4xf32>
  %1 = "tf_device.cluster_func"(%0) {func = @f, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func private @f(tensor<4xf32>) -> tensor<4xf32>

// -----

func.func @host_reads_tiles(%a: tensor<!tf_type.resource<tensor<4xf32>>>, %b: tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<8xf32> {
  %v = "tf.TPUPartitionedInputV2"(%a, %b) {_XlaSharding = "{devices=[2]0,1}", partition_dims = [2]} : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<!tf_type.resource<tensor<8xf32>>>
  %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<8xf32>
  %1 = "tf_device.cluster_func"(%0) {func = @f, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
func.func private @f(tensor<8xf32>) -> tensor<8xf32>

// -----
// A read takes the parts that there are.
func.func private @g(tensor<f32>) -> tensor<f32>
func.func @f(%arg0: tensor<!tf_type.resource<tensor<f32>>>, %arg1: tensor<!tf_type.resource<tensor<f32>>>, %arg2: tensor<f32>) {
  %0 = "tf.TPUPartitionedInputV2"(%arg0, %arg1) <{_XlaSharding = "", partition_dims = []}> : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %1 = "tf.ReadVariableOp"(%0) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %2 = "tf_device.cluster_func"(%1) <{func = @g}> {num_cores_per_replica = 1 : i64, use_spmd_for_xla_partitioning = true} : (tensor<f32>) -> tensor<f32>
  return
}
