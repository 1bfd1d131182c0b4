// RUN: --tf-xla-cluster-formation

// The branches of a `Case` are not entered, so `@leaf` may still be inlined.
func.func @main(%i: tensor<i32>) attributes {tf.entry_function = {}} {
  "tf.Case"(%i) {branches = [@branch], is_stateless = false} : (tensor<i32>) -> ()
  return
}
func.func private @branch() {
  "tf.PartitionedCall"() {f = @leaf} : () -> ()
  return
}
func.func private @leaf() {
  return
}
// -----
// Nor is the function of a dataset.
!v = tensor<!tf_type.variant>
func.func @main(%in: !v) attributes {tf.entry_function = {}} {
  %out = "tf.MapDataset"(%in) {f = @map, output_shapes = [#tf_type.shape<>], output_types = [f32]} : (!v) -> !v
  return
}
func.func @map() {
  "tf.PartitionedCall"() {f = @step, _xla_compile_device_type = "CPU"} : () -> ()
  return
}
func.func @step() {
  return
}
