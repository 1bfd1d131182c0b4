// RUN: --tf-launch-to-device-attribute=legacy-graph-export=false
// Ops in regions get the device too.
!t = tensor<f32>
!b = tensor<i1>
func.func @f(%x: !t, %p: !b) -> (!t) {
  %g = tf_executor.graph {
    %y, %done = tf_executor.island {
      %l:2 = "tf_device.launch"() ({
        %a = "tf.Abs"(%x) {device = ""} : (!t) -> !t
        "tf.IfRegion"(%p) ({
          "tf.B"() : () -> ()
          "tf.Yield"() : () -> ()
        }, {
          "tf.Yield"() : () -> ()
        }) {is_stateless = false} : (!b) -> ()
        tf_device.return %a, %x : !t, !t
      }) {device = "A", _parallel_execution_ids = "r0:1"} : () -> (!t, !t)
      tf_executor.yield %l#0 : !t
    }
    tf_executor.fetch %y : !t
  }
  return %g : !t
}
// -----
// Error: an op on another device.
func.func @f() {
  "tf_device.launch"() ({
    "tf.B"() {device = "B"} : () -> ()
    tf_device.return
  }) {device = "A"} : () -> ()
  return
}

// -----
// Error: the function must return the launch's own type.
func.func @main(%x: tensor<*xf32>) -> tensor<f32> {
  %0 = "tf_device.launch"() ({
    tf_device.return %x : tensor<*xf32>
  }) {device = "d"} : () -> tensor<f32>
  return %0 : tensor<f32>
}
