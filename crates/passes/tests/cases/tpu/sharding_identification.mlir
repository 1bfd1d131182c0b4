// RUN: --tf-tpu-sharding-identification

// An argument takes the nearest annotation, and a result that of the last operand. A broadcast
// scalar takes none.
func.func @main(%a0: tensor<4xf32>, %a1: tensor<4xf32>, %a2: tensor<f32>) {
  "tf_device.cluster_func"(%a0, %a1, %a2) {func = @f, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<4xf32>, tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>)
  return
}
func.func @f(%x: tensor<4xf32>, %y: tensor<4xf32>, %scale: tensor<f32>) -> tensor<4xf32> {
  %near = "tf.XlaSharding"(%x) {_XlaSharding = "near"} : (tensor<4xf32>) -> tensor<4xf32>
  %0 = "tf.Mul"(%x, %scale) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %far = "tf.XlaSharding"(%0) {_XlaSharding = "far"} : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "tf.XlaSharding"(%y) {_XlaSharding = "last"} : (tensor<4xf32>) -> tensor<4xf32>
  %2 = "tf.Tanh"(%1) : (tensor<4xf32>) -> tensor<4xf32>
  %3 = "tf.AddV2"(%far, %2) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// -----

// Ops that are pinned to a core, and a result that takes an argument's memory.
func.func @main(%a0: tensor<4xf32>) {
  "tf_device.cluster_func"(%a0) {func = @f, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = false} : (tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  return
}
func.func @f(%x: tensor<4xf32> {tf.aliasing_output = 1}) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = "tf.Step"(%x) {device = "/device:TPU_REPLICATED_CORE:1"} : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "tf.Step"(%0) : (tensor<4xf32>) -> tensor<4xf32>
  %2 = "tf.Step"(%1) : (tensor<4xf32>) -> tensor<4xf32>
  return %1, %2 : tensor<4xf32>, tensor<4xf32>
}

// -----

// The search ends in a function that calls itself.
func.func @main(%a0: tensor<4xf32>) {
  "tf_device.cluster_func"(%a0) {func = @f, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<4xf32>) -> (tensor<4xf32>)
  return
}
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = func.call @f(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// SPMD cannot keep a tensor on one core.
func.func @main(%a0: tensor<4xf32>) {
  "tf_device.cluster_func"(%a0) {func = @f, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<4xf32>) -> (tensor<4xf32>)
  return
}
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tf.XlaSharding"(%x) {_XlaSharding = "{maximal device=1}"} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @main(%a0: tensor<4xf32>) {
  "tf_device.cluster_func"(%a0) {func = @f, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<4xf32>) -> (tensor<4xf32>)
  return
}
func.func @f(%x: tensor<4xf32> {tf.aliasing_output = 0}) -> tensor<4xf32> {
  %0 = "tf.XlaSharding"(%x) {_XlaSharding = "{replicated}"} : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "tf.XlaSharding"(%0) {_XlaSharding = "{devices=[2]0,1}"} : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

func.func @main(%a0: tensor<4xf32>) {
  "tf_device.cluster_func"(%a0) {func = @f, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<4xf32>) -> (tensor<4xf32>)
  return
}
func.func private @f(tensor<4xf32>) -> tensor<4xf32>

// -----
// The variable decides, also from beyond a `parallel_execute`: its parts are copies, and no tiles.
!t = tensor<4x4xf32>
!r = tensor<!tf_type.resource<!t>>
func.func @beside_the_host(%x: !t, %a: !r, %b: !r) {
  %v = "tf.TPUPartitionedInputV2"(%a, %b) {_XlaSharding = "", partition_dims = []} : (!r, !r) -> !r
  %y:2 = "tf_device.parallel_execute"() ({
    tf_device.return %x : !t
  }, {
    %c = "tf_device.cluster_func"(%x) {func = @tiled, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (!t) -> !t
    tf_device.return %c : !t
  }) : () -> (!t, !t)
  "tf.AssignVariableOp"(%v, %y#1) : (!r, !t) -> ()
  return
}
func.func @tiled(%x: !t) -> !t {
  %y = "tf.XlaSharding"(%x) {_XlaSharding = "\08\03\1A\02\01\02\22\02\00\01"} : (!t) -> !t
  return %y : !t
}
