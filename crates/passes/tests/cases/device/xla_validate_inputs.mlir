// RUN: --tf-xla-validate-inputs
// An entry function may call a marked one.
!t = tensor<f32>
func.func @main(%x: !t) attributes {tf.entry_function = {}} {
  "tf.StatefulPartitionedCall"(%x) {f = @g, config = "", config_proto = "", executor_type = "", _xla_compile_device_type = "CPU"} : (!t) -> ()
  return
}
func.func @g(%x: !t) {
  return
}
// -----
// Error: an entry function is called.
!t = tensor<f32>
func.func @main(%x: !t) attributes {tf.entry_function = {}} {
  "tf.StatefulPartitionedCall"(%x) {f = @g, config = "", config_proto = "", executor_type = ""} : (!t) -> ()
  return
}
func.func @g(%x: !t) attributes {tf.entry_function = {}} {
  return
}
// -----
// Error: an entry function is marked.
func.func @main() attributes {tf.entry_function = {}, _xla_compile_device_type = "CPU"} {
  return
}
