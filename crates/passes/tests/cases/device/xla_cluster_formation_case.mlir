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
