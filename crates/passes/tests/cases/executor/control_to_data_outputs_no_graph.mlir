// RUN: --tf-executor-convert-control-to-data-outputs

// Every function must be a graph.
func.func @f() {
  "tf.NoOp"() : () -> ()
  return
}
