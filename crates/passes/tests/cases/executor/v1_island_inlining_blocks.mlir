// RUN: --tf-executor-tpu-v1-island-inlining
// Error: the callee has two blocks.
func.func @main() {
  tf_executor.graph {
    %0 = tf_executor.island wraps "tf.PartitionedCall"() {f = @_tpu_v1_compat_outlined::@f, config = "", config_proto = "", executor_type = ""} : () -> ()
    tf_executor.fetch
  }
  return
}
module @_tpu_v1_compat_outlined {
  func.func nested @f() {
    cf.br ^next
  ^next:
    return
  }
}
