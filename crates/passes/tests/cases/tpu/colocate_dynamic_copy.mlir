// RUN: --tf-colocate-tpu-copy-with-dynamic-shape
// Through an op, into a callee, out of a branch; the last program has no device.
!t = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!k = tensor<3x!tf_type.string>
func.func @f(%x: !t, %n: !i, %key: !k, %p: !b) {
  %a = "tf.TPUCopyWithDynamicShape"(%x, %n) {operandSegmentSizes = array<i32: 1, 1>} : (!t, !i) -> !t
  %neg = "tf.Neg"(%a) : (!t) -> !t
  "tf.TPUExecute"(%neg, %key) {device = "TPU:0"} : (!t, !k) -> ()
  %b = "tf.TPUCopyWithDynamicShape"(%x, %n) {operandSegmentSizes = array<i32: 1, 1>} : (!t, !i) -> !t
  func.call @run(%b, %key) : (!t, !k) -> ()
  %c = "tf.IfRegion"(%p) ({
    %in = "tf.TPUCopyWithDynamicShape"(%x, %n) {operandSegmentSizes = array<i32: 1, 1>} : (!t, !i) -> !t
    "tf.Yield"(%in) : (!t) -> ()
  }, {
    "tf.Yield"(%x) : (!t) -> ()
  }) {is_stateless = true} : (!b) -> !t
  "tf.TPUExecute"(%c, %key) {device = "TPU:2"} : (!t, !k) -> ()
  %d = "tf.TPUCopyWithDynamicShape"(%x, %n) {operandSegmentSizes = array<i32: 1, 1>} : (!t, !i) -> !t
  "tf.TPUExecute"(%d, %key) : (!t, !k) -> ()
  return
}
func.func private @run(%x: !t, %key: !k) {
  "tf.TPUExecute"(%x, %key) {device = "TPU:1"} : (!t, !k) -> ()
  return
}
