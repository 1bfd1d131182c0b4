!f = tensor<f32>
!x = tensor<4xf32>
func.func @main(%x: !x, %index: tensor<i32>) -> (tensor<2xf32>, !f, !x) {
  %zero = stablehlo.constant dense<0.0> : !f
  %pairs = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: !f, %b: !f):
    %most = stablehlo.maximum %a, %b : !f
    stablehlo.return %most : !f
  }) {window_dimensions = array<i64: 2>, window_strides = array<i64: 2>} : (!x, !f) -> tensor<2xf32>
  %dot = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0], precision = [HIGH, DEFAULT] : (!x, !x) -> !f
  %norm = stablehlo.composite "my.norm" %x {decomposition = @norm, composite_attributes = {
    axes = [0, 1], epsilon = 0.5 : f32, inner = {name = "n", on = true}, table = dense<[1.5, 2.5]> : tensor<2xf32>}} : (!x) -> !x
  %either = "stablehlo.case"(%index) ({
    stablehlo.return %x : !x
  }, {
    stablehlo.return %norm : !x
  }) : (tensor<i32>) -> !x
  return %pairs, %dot, %either : tensor<2xf32>, !f, !x
}
func.func private @norm(%x: !x) -> !x {
  %y = stablehlo.tanh %x : !x
  return %y : !x
}
