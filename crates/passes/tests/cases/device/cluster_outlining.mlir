// RUN: --tf-device-cluster-outlining
// Captures in order of use, a chosen name, and a cluster with nothing in it.
!t = tensor<f32>
!b = tensor<i1>
func.func @f(%x: !t, %y: !t, %p: !b) {
  %o:2 = "tf_device.cluster"() ({
    "tf.IfRegion"(%p) ({
      "tf.A"(%y) : (!t) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (!b) -> ()
    %a = "tf.Abs"(%x) : (!t) -> !t
    tf_device.return %a, %y : !t, !t
  }) {_note = 1} : () -> (!t, !t)
  "tf_device.cluster"() ({
    "tf.B"(%o#0) : (!t) -> ()
    tf_device.return
  }) {_cluster_outlined_function_name = "named"} : () -> ()
  "tf_device.cluster"() ({
    tf_device.return
  }) : () -> ()
  return
}
