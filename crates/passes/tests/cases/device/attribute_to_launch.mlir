// RUN: --tf-device-attribute-to-launch
// Several results, none, and an op with regions.
!t = tensor<f32>
!b = tensor<i1>
!any = tensor<*xf32>
func.func @f(%x: !t, %p: !b) {
  %a:2 = "tf.A"(%x) {device = "A"} : (!t) -> (!t, !any)
  "tf.B"(%a#0) {device = ""} : (!t) -> ()
  "tf.IfRegion"(%p) ({
    "tf.C"() {device = "B"} : () -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false, device = "A"} : (!b) -> ()
  "tf_device.launch"() ({
    "tf.D"() {device = "C"} : () -> ()
    tf_device.return
  }) {device = "C"} : () -> ()
  return
}
