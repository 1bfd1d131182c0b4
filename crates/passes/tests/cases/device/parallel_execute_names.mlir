// RUN: --tf-parallel-execute-to-islands=legacy-graph-export=false

// The copies for two replicas are both `p0`.
func.func @replicas() {
  tf_executor.graph {
    %a = tf_executor.island wraps "tf_device.parallel_execute"() ({
      "tf.A"() : () -> ()
      tf_device.return
    }) {_parallel_execution_ids = "r0:0"} : () -> ()
    %b = tf_executor.island wraps "tf_device.parallel_execute"() ({
      "tf.A"() : () -> ()
      tf_device.return
    }) {_parallel_execution_ids = "r0:1"} : () -> ()
    tf_executor.fetch
  }
  return
}

// -----

// Branch 1 of the second takes over a variable from branch 0 of the first, so it needs another name.
func.func @handover(%v: tensor<*x!tf_type.resource>) {
  tf_executor.graph {
    %a = tf_executor.island wraps "tf_device.parallel_execute"() ({
      "tf.A"(%v) : (tensor<*x!tf_type.resource>) -> ()
      tf_device.return
    }) : () -> ()
    %b = tf_executor.island wraps "tf_device.parallel_execute"() ({
      "tf.B"() : () -> ()
      tf_device.return
    }, {
      "tf.C"(%v) : (tensor<*x!tf_type.resource>) -> ()
      tf_device.return
    }) : () -> ()
    tf_executor.fetch
  }
  return
}
