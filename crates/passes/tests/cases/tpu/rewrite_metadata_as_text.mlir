// RUN: --tf-tpu-rewrite=tpu-compile-metadata-debug

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @host(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = "tf_device.cluster_func"(%x) {_dynamic_arg_index = [0 : i32], use_shardy_partitioner = true, tpu_compile_options_proto = "\08\01", func = @f, _replication_info = "c", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, step_marker_location = "", use_spmd_for_xla_partitioning = true, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 1, 0, 0, 0, 0], input_sharding_configuration = ["{maximal device=1}"], output_sharding_configuration = [""]} : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
    return %x : tensor<4xf32>
  }
}
