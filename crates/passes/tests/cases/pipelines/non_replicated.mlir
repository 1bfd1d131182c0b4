// RUN: --tf-non-replicated-clustering-bridge --tfrt-lower-cluster-to-runtime-ops-non-tpu --tf-dialect-to-executor-v2

module attributes {tf.versions = {producer = 1000 : i32}} {
  func.func @main(%v: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) attributes {tf.entry_function = {control_outputs = "step", inputs = "v,x", outputs = ""}} {
    tf_executor.graph {
      %done = tf_executor.island wraps "tf.StatefulPartitionedCall"(%v, %x) {config = "", config_proto = "", executor_type = "", f = @step, _XlaMustCompile = true, device = "/device:CPU:0"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      tf_executor.fetch %done : !tf_executor.control
    }
    return
  }
  func.func private @step(%v: tensor<!tf_type.resource>, %x: tensor<*xf32>) {
    "tf.AssignAddVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<*xf32>) -> ()
    return
  }
}
