// RUN: --tfl-pin-ops-with-side-effects
func.func @f(%v: tensor<!tf_type.resource>, %x: tensor<f32>) -> tensor<f32> {
  "tfl.assign_variable"(%v, %x) : (tensor<!tf_type.resource>, tensor<f32>) -> ()
  %pure = "tfl.abs"(%x) : (tensor<f32>) -> tensor<f32>
  %y = "tfl.read_variable"(%v) : (tensor<!tf_type.resource>) -> tensor<f32>
  return %y : tensor<f32>
}
// -----
func.func @twice() {
  %c = tfl.control_node controls "tfl.call_once"() {session_init_function = "start"} : () -> ()
  return
}
