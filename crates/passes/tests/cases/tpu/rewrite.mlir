// RUN: --tf-tpu-rewrite

// Two clusters share a function, and one is asked for its status.
module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host(%x: tensor<?xf32>) -> tensor<!tf_type.string> {
    %0 = "tf_device.cluster_func"(%x) {func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 1, step_marker_location = "", use_spmd_for_xla_partitioning = false, topology = "", device_assignment = [], input_sharding_configuration = [""], output_sharding_configuration = [""]} : (tensor<?xf32>) -> tensor<?xf32>
    tf_device.replicate([%0, %x] as %r: tensor<?xf32>) {n = 2 : i32} {
      %1 = "tf_device.cluster_func"(%r) {func = @f, _replication_info = "d", _xla_compile_device_type = "TPU", num_cores_per_replica = 1, step_marker_location = "", use_spmd_for_xla_partitioning = false, topology = "", device_assignment = [], input_sharding_configuration = [""], output_sharding_configuration = [""]} : (tensor<?xf32>) -> tensor<?xf32>
    }
    %status = "tf.TPUCompilationResult"() {_tpu_compilation_status = "c", device = "/device:CPU:1"} : () -> tensor<!tf_type.string>
    return %status : tensor<!tf_type.string>
  }
  func.func private @f(%x: tensor<?xf32> {mhlo.is_same_data_across_replicas = true}) -> tensor<?xf32> {
    "tf.Choose"() {first = @g, second = @h} : () -> ()
    return %x : tensor<?xf32>
  }
  func.func @g() {
    return
  }
  func.func @h() {
    func.call @g() : () -> ()
    return
  }
}

// -----

// Five rows are padded to six, and cut back.
module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host(%x: tensor<5x2xf32>) -> tensor<5x2xf32> {
    %0 = "tf_device.cluster_func"(%x) {func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, step_marker_location = "", use_spmd_for_xla_partitioning = true, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 1, 0, 0, 0, 0], input_sharding_configuration = ["{devices=[2,1]1,0}"], output_sharding_configuration = ["{devices=[2,1]0,1}"]} : (tensor<5x2xf32>) -> tensor<5x2xf32>
    return %0 : tensor<5x2xf32>
  }
  func.func @f(%x: tensor<5x2xf32>) -> tensor<5x2xf32> {
    return %x : tensor<5x2xf32>
  }
}

// -----

// The host has results on both sides of the cluster's.
module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host(%a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<i32>, tensor<4xf32>, tensor<4xf32>, tensor<i1>) {
    %p = "tf.TPUPartitionedInputV2"(%a, %b) {partition_dims = [2]} : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
    %0:3 = "tf_device.parallel_execute"() ({
      %key = "tf._XlaCompileMlirPlaceholderProgramKey"() : () -> tensor<3x!tf_type.string>
      %1 = "tf.Before"(%key) : (tensor<3x!tf_type.string>) -> tensor<i32>
      tf_device.return %1 : tensor<i32>
    }, {
      %1 = "tf_device.cluster_func"(%p) {func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, step_marker_location = "", use_spmd_for_xla_partitioning = true, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 1, 0, 0, 0, 0], input_sharding_configuration = ["{devices=[2]1,0}"], output_sharding_configuration = ["{devices=[2]1,0}"]} : (tensor<8xf32>) -> tensor<8xf32>
      tf_device.return %1 : tensor<8xf32>
    }, {
      %1 = "tf.After"() : () -> tensor<i1>
      tf_device.return %1 : tensor<i1>
    }) : () -> (tensor<i32>, tensor<8xf32>, tensor<i1>)
    %2:2 = "tf.TPUPartitionedOutputV2"(%0#1) {partition_dims = [2]} : (tensor<8xf32>) -> (tensor<4xf32>, tensor<4xf32>)
    return %0#0, %2#0, %2#1, %0#2 : tensor<i32>, tensor<4xf32>, tensor<4xf32>, tensor<i1>
  }
  func.func @f(%x: tensor<8xf32>) -> tensor<8xf32> {
    return %x : tensor<8xf32>
  }
}

// -----

// The program's entry takes the name `main`, so another function must give it up.
module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host() {
    "tf_device.cluster_func"() {func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 1, step_marker_location = "", use_spmd_for_xla_partitioning = false, topology = "", device_assignment = [], input_sharding_configuration = [], output_sharding_configuration = []} : () -> ()
    return
  }
  func.func @f() {
    func.call @main() : () -> ()
    return
  }
  func.func @main() {
    func.call @f() : () -> ()
    return
  }
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host(%x: tensor<5x?xf32>) -> tensor<5x?xf32> {
    %0 = "tf_device.cluster_func"(%x) {func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, step_marker_location = "", use_spmd_for_xla_partitioning = true, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 1, 0, 0, 0, 0], input_sharding_configuration = ["{devices=[2,1]0,1}"], output_sharding_configuration = [""]} : (tensor<5x?xf32>) -> tensor<5x?xf32>
    return %0 : tensor<5x?xf32>
  }
  func.func @f(%x: tensor<5x?xf32>) -> tensor<5x?xf32> {
    return %x : tensor<5x?xf32>
  }
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = "tf_device.cluster_func"(%x) {func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, step_marker_location = "", use_spmd_for_xla_partitioning = true, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 1, 0, 0, 0, 0], input_sharding_configuration = ["{devices=[1,2]0,1}"], output_sharding_configuration = [""]} : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
    return %x : tensor<4xf32>
  }
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = "tf_device.cluster_func"(%x) {func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, step_marker_location = "", use_spmd_for_xla_partitioning = true, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 1, 0, 0, 0, 0], input_sharding_configuration = ["{maximal device=2}"], output_sharding_configuration = [""]} : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
    return %x : tensor<4xf32>
  }
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = "tf_device.cluster_func"(%x) {func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, step_marker_location = "", use_spmd_for_xla_partitioning = true, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 1, 0, 0, 0, 0], input_sharding_configuration = [""], output_sharding_configuration = ["{manual}"]} : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
    return %x : tensor<4xf32>
  }
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = "tf_device.cluster_func"(%x) {func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, step_marker_location = "", use_spmd_for_xla_partitioning = true, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 1, 0, 0, 0, 0], input_sharding_configuration = [""], output_sharding_configuration = ["{devices=[4]0,1,2,3}"]} : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
    return %x : tensor<4xf32>
  }
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = "tf_device.cluster_func"(%x) {func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, step_marker_location = "", use_spmd_for_xla_partitioning = true, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 1, 0, 0, 0, 0], input_sharding_configuration = ["rows"], output_sharding_configuration = [""]} : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
    return %x : tensor<4xf32>
  }
}

// -----

func.func @no_such_cluster() -> tensor<!tf_type.string> {
  %0 = "tf.TPUCompilationResult"() {_tpu_compilation_status = "c"} : () -> tensor<!tf_type.string>
  return %0 : tensor<!tf_type.string>
}
