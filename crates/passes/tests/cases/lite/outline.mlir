// RUN: --tfl-if-outline --tfl-while-loop-outline --tfl-while-loop-outline
!f = tensor<f32>
func.func @f(%x: !f, %limit: !f, %flag: tensor<i1>) -> !f {
  %two = arith.constant dense<2.0> : !f
  %y = "tfl.while"(%x) ({
  ^bb0(%now: tensor<*xf32>):
    %go = tfl.less(%now, %limit) : (tensor<*xf32>, !f) -> tensor<i1>
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%now: tensor<*xf32>):
    %next = "tfl.if"(%flag) ({ "tfl.yield"(%two) : (!f) -> () }, { "tfl.yield"(%limit) : (!f) -> () }) : (tensor<i1>) -> !f
    "tfl.yield"(%next) : (!f) -> ()
  }) : (!f) -> !f loc("grow")
  return %y : !f
}
