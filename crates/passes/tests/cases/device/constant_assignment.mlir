// RUN: --constant-op-device-assignment
// One copy for each device. The original stays for a user that has none.
!t = tensor<f32>
func.func @f() -> (!t) {
  %a = "tf.Const"() {value = dense<1.0> : !t} : () -> !t
  %b = "tf.Const"() {value = dense<1.0> : !t} : () -> !t
  %placed = "tf.Const"() {value = dense<1.0> : !t, device = "C"} : () -> !t
  "tf.Use"(%a, %b, %placed) {device = "A"} : (!t, !t, !t) -> ()
  "tf.Use"(%a) {device = "B"} : (!t) -> ()
  "tf.Use"(%a) {device = "A"} : (!t) -> ()
  return %b : !t
}
