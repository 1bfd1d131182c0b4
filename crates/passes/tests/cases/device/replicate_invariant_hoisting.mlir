// RUN: --tf-replicate-invariant-op-hoisting
// Shapes come from the first replica. A launch on an alias stays.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r) {
  tf_device.replicate([%v, %w] as %r: !r, %x as %p: !t) {n = 2 : i32, devices = {CORE = ["TPU:0", "TPU:1"]}} {
    %a = "tf.ReadVariableOp"(%r) : (!r) -> !t
    %s = "tf.Shape"(%a) : (!t) -> tensor<0xi32>
    %n = "tf.Neg"(%x) : (!t) -> !t
    %m = "tf.Neg"(%p) : (!t) -> !t
    "tf_device.launch"() ({
      "tf.A"(%n) : (!t) -> ()
      tf_device.return
    }) {device = "CORE"} : () -> ()
    "tf_device.launch"() ({
      "tf.B"(%s) : (tensor<0xi32>) -> ()
      tf_device.return
    }) {device = "CPU"} : () -> ()
    tf_device.return
  }
  return
}
