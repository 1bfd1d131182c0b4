// RUN: --tf-device-cluster-outlining --tf-tpu-sharding-identification
// Of two shardings of one input, the first counts.
!t = tensor<4x4xf32>
func.func @main(%x: !t) {
  "tf_device.cluster"() ({
    %a = "tf.XlaSharding"(%x) {_XlaSharding = "\08\03\1A\02\02\01\22\02\00\01"} : (!t) -> !t
    %b = "tf.XlaSharding"(%x) {_XlaSharding = "\08\03\1A\02\01\02\22\02\00\01"} : (!t) -> !t
    tf_device.return
  }) {num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : () -> ()
  return
}
