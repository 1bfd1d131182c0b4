// RUN: --tf-launch-to-device-attribute=legacy-graph-export=false

// An island that is left empty gets an op.
func.func @f(%x: tensor<f32>) -> tensor<f32> {
  %0 = tf_executor.graph {
    %done = tf_executor.island wraps "tf_device.launch"() <{device = "CPU:0"}> ({
      tf_device.return
    }) : () -> ()
    %y, %_ = tf_executor.island(%done) {
      tf_executor.yield %x : tensor<f32>
    }
    tf_executor.fetch %y : tensor<f32>
  }
  return %0 : tensor<f32>
}
