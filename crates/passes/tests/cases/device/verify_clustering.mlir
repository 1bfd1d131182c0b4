// RUN: --verify-clustering-pass
// This is what clustering leaves.
func.func @f() {
  "tf_device.cluster"() ({
    "tf.A"() : () -> ()
    tf_device.return
  }) : () -> ()
  return
}
// -----
// Error: a mark is left.
func.func @f() {
  "tf_device.cluster"() ({
    "tf.A"() {_xla_outside_compilation = "0"} : () -> ()
    tf_device.return
  }) : () -> ()
  return
}
// -----
// Error: a graph is left.
func.func @f() {
  tf_executor.graph {
    tf_executor.fetch
  }
  return
}
