// RUN: --tf-device-assignment-by-func-attr
// Only a function with a device passes it on.
!t = tensor<f32>
func.func @f() attributes {tf.device = "gpu"} {
  "tf.A"() : () -> ()
  "tf.B"() {device = ""} : () -> ()
  "tf.C"() {device = "own"} : () -> ()
  "tf_device.launch"() ({
    "tf.D"() : () -> ()
    tf_device.return
  }) {device = ""} : () -> ()
  %c = arith.constant dense<1.0> : !t
  return
}
func.func @g() attributes {tf.device = ""} {
  "tf.A"() : () -> ()
  return
}
