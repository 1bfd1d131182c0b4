// RUN: --tf-tensor-device-copy
// Only the copies from A to B stay.
!t = tensor<f32>
!k = tensor<3x!tf_type.string>
func.func @f(%x: !t {tf.device = "A"}, %y: !t, %key: !k) {
  %a = "tf.Identity"(%x) {device = "A"} : (!t) -> !t
  %b = "tf.Identity"(%a) {device = "B"} : (!t) -> !t
  %c = "tf.Identity"(%y) {device = "B"} : (!t) -> !t
  %e = "tf.TPUExecute"(%key) {device = "A"} : (!k) -> !t
  %d = "tf.Identity"(%e) {device = "B"} : (!t) -> !t
  %n:2 = "tf.IdentityN"(%x, %y) {device = "A"} : (!t, !t) -> (!t, !t)
  %m:2 = "tf.IdentityN"(%b, %x) {device = "B"} : (!t, !t) -> (!t, !t)
  "tf.Use"(%c, %d, %n#1, %m#0) : (!t, !t, !t, !t) -> ()
  return
}

// -----
// An island needs the very type of its identity, which stays.
func.func @main(%x: tensor<f32>) {
  tf_executor.graph {
    %y, %0 = tf_executor.island wraps "tf.Identity"(%x) : (tensor<f32>) -> tensor<*xf32>
    tf_executor.fetch
  }
  return
}
