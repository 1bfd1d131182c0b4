// RUN: --tf-device-constant-sinking
// A constant moves if only one cluster uses it, and is copied otherwise.
!t = tensor<f32>
!b = tensor<i1>
func.func @f(%p: !b) -> (!t) {
  %a = "tf.Const"() {value = dense<1.0> : !t} : () -> !t
  %b = "tf.Const"() {value = dense<1.0> : !t, _note = 1} : () -> !t
  "tf_device.cluster"() ({
    "tf.IfRegion"(%p) ({
      "tf.A"(%a, %b) : (!t, !t) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (!b) -> ()
    tf_device.return
  }) : () -> ()
  %o = "tf_device.cluster"() ({
    tf_device.return %b : !t
  }) : () -> (!t)
  return %b : !t
}
