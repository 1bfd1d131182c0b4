!f = tensor<f32>
!v = tensor<!tf_type.resource>
func.func @main(%x: !f, %limit: !f) -> !f {
  %started = tfl.control_node controls "tfl.call_once"() {session_init_function = "start"} : () -> ()
  %v, %found = tfl.control_node(%started) controls "tfl.var_handle"() {container = "", shared_name = "v"} : () -> !v
  %two = arith.constant dense<2.0> : !f
  %y = "tfl.while"(%x) ({
  ^bb0(%now: !f):
    %is_less = tfl.less(%now, %limit) : (!f, !f) -> tensor<i1>
    "tfl.yield"(%is_less) : (tensor<i1>) -> ()
  }, {
  ^bb0(%now: !f):
    %is_small = tfl.less(%now, %two) : (!f, !f) -> tensor<i1>
    %next = "tfl.if"(%is_small) ({
      "tfl.yield"(%two) : (!f) -> ()
    }, {
      %square = func.call @square(%now) : (!f) -> !f
      "tfl.yield"(%square) : (!f) -> ()
    }) : (tensor<i1>) -> !f
    "tfl.yield"(%next) : (!f) -> ()
  }) : (!f) -> !f
  return %y : !f
}
func.func private @square(%x: !f) -> !f {
  %y = tfl.mul %x, %x {fused_activation_function = "NONE"} : !f
  return %y : !f
}
func.func private @start() {
  return
}
