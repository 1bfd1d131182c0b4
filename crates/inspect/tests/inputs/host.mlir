// One cluster with each reason to run on the host, a dynamic shape, and ops that passes merge and fold.
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"], tf.versions = {producer = 1 : i32}} {
  func.func @main(%x: tensor<4xf32>, %words: tensor<2x!tf_type.string>, %open: tensor<?xi32>) -> (tensor<*xf32>, tensor<*xi64>, tensor<*xf32>) {
    "tf.TPUReplicateMetadata"() {_tpu_replicate = "step", allow_soft_placement = true, device_assignment = [], num_cores_per_replica = 1 : i64, num_replicas = 1 : i64, step_marker_location = "", topology = "", use_spmd_for_xla_partitioning = false} : () -> ()
    %same = "tf.Cast"(%open) {_tpu_replicate = "step"} : (tensor<?xi32>) -> tensor<?xi64>
    %hash = "tf.StringToHashBucketFast"(%words) {_tpu_replicate = "step", num_buckets = 9 : i64} : (tensor<2x!tf_type.string>) -> tensor<2xi64>
    %a = "tf.Sin"(%x) {_tpu_replicate = "step"} : (tensor<4xf32>) -> tensor<4xf32> loc("first/sin")
    %b = "tf.Sin"(%x) {_tpu_replicate = "step"} : (tensor<4xf32>) -> tensor<4xf32> loc("second/sin")
    %sum = "tf.AddV2"(%a, %b) {_tpu_replicate = "step"} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %call = "tf.PartitionedCall"(%sum) {_tpu_replicate = "step", config = "", config_proto = "", executor_type = "", f = @helper} : (tensor<4xf32>) -> tensor<4xf32>
    %where = "tf.Where"(%call) {_tpu_replicate = "step"} : (tensor<4xf32>) -> tensor<*xi64>
    %both = "tf.Mul"(%where, %hash) {_tpu_replicate = "step"} : (tensor<*xi64>, tensor<2xi64>) -> tensor<*xi64>
    %rank = "tf.Size"(%x) {_tpu_replicate = "step"} : (tensor<4xf32>) -> tensor<i64>
    %all = "tf.AddV2"(%same, %rank) {_tpu_replicate = "step"} : (tensor<?xi64>, tensor<i64>) -> tensor<*xi64>
    %last = "tf.Cast"(%both) {_tpu_replicate = "step", _xla_outside_compilation = "0"} : (tensor<*xi64>) -> tensor<*xf32>
    %0 = "tf.TPUReplicatedOutput"(%last) : (tensor<*xf32>) -> tensor<*xf32>
    %1 = "tf.TPUReplicatedOutput"(%all) : (tensor<*xi64>) -> tensor<*xi64>
    %2 = "tf.TPUReplicatedOutput"(%sum) : (tensor<4xf32>) -> tensor<*xf32>
    return %0, %1, %2 : tensor<*xf32>, tensor<*xi64>, tensor<*xf32>
  }
  func.func private @helper(%x: tensor<4xf32>) -> tensor<4xf32> {
    %y = "tf.UnheardOf"(%x) : (tensor<4xf32>) -> tensor<4xf32>
    return %y : tensor<4xf32>
  }
}
