// RUN: --tf-xla-inline-device-ops
// Several results, one of them captured; and none.
!t = tensor<f32>
func.func @f(%x: !t) -> (!t) {
  %o:2 = "tf_device.cluster"() ({
    %a = "tf.Abs"(%x) : (!t) -> !t
    tf_device.return %x, %a : !t, !t
  }) : () -> (!t, !t)
  "tf_device.cluster"() ({
    "tf.A"(%o#0) : (!t) -> ()
    tf_device.return
  }) : () -> ()
  return %o#1 : !t
}

// -----
// Error: the cluster returns nothing for its result.
func.func @main() {
  %0 = "tf_device.cluster"() ({
    tf_device.return
  }) : () -> tensor<f32>
  return
}
