// RUN: --tf-simple-device-assignment=default-device=gpu
// Ops of other dialects get a device only in place of an empty one.
!t = tensor<f32>
func.func @f() {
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
