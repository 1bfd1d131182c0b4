// RUN: --tf-tpu-identity-pruning
// Only in the cluster and in what it calls, which may call itself.
!t = tensor<f32>
func.func @f(%x: !t) {
  %i = "tf.Identity"(%x) : (!t) -> !t
  %o = "tf_device.cluster"() ({
    %n:2 = "tf.IdentityN"(%i, %x) : (!t, !t) -> (!t, !t)
    %c = "tf.StatefulPartitionedCall"(%n#0) {f = @inside, config = "", config_proto = "", executor_type = ""} : (!t) -> !t
    tf_device.return %c : !t
  }) : () -> (!t)
  %d = "tf.StatefulPartitionedCall"(%o) {f = @outside, config = "", config_proto = "", executor_type = ""} : (!t) -> !t
  return
}
func.func @inside(%x: !t) -> (!t) {
  %i = "tf.Identity"(%x) : (!t) -> !t
  %c = "tf.StatefulPartitionedCall"(%i) {f = @inside, config = "", config_proto = "", executor_type = ""} : (!t) -> !t
  return %c : !t
}
func.func @outside(%x: !t) -> (!t) {
  %i = "tf.Identity"(%x) : (!t) -> !t
  return %i : !t
}
