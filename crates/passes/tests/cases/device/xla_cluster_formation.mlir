// RUN: --tf-xla-cluster-formation
// Only the outermost marked calls, also behind a plain call or in a region.
!t = tensor<f32>
!b = tensor<i1>
func.func @main(%x: !t, %p: !b) attributes {tf.entry_function = {}} {
  "tf.StatefulPartitionedCall"(%x) {f = @plain, config = "", config_proto = "", executor_type = ""} : (!t) -> ()
  "tf.IfRegion"(%p) ({
    "tf.StatefulPartitionedCall"(%x) {f = @outer, config = "", config_proto = "", executor_type = "", _xla_compile_device_type = "CPU", device = "CPU:0"} : (!t) -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (!b) -> ()
  return
}
func.func @plain(%x: !t) {
  "tf.StatefulPartitionedCall"(%x) {f = @inner, config = "", config_proto = "", executor_type = "", _xla_compile_device_type = "CPU"} : (!t) -> ()
  return
}
func.func @outer(%x: !t) {
  "tf.StatefulPartitionedCall"(%x) {f = @inner, config = "", config_proto = "", executor_type = "", _xla_compile_device_type = "CPU"} : (!t) -> ()
  return
}
func.func @inner(%x: !t) {
  return
}
