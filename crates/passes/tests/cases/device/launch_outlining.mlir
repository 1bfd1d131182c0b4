// RUN: --tf-device-launch-outlining
// One launch feeds the next, and a name is taken.
!t = tensor<f32>
func.func @f(%x: !t) {
  %o = "tf_device.launch"() ({
    %a = "tf.Abs"(%x) : (!t) -> !t
    tf_device.return %a : !t
  }) {device = "A"} : () -> (!t)
  "tf_device.launch"() ({
    "tf.B"(%o, %x) : (!t, !t) -> ()
    tf_device.return
  }) {device = "B"} : () -> ()
  return
}
func.func @_func() {
  return
}
