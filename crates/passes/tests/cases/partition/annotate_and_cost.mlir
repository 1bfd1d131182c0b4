// RUN: --tfl-target-annotation=device-specs=gpu --tfl-get-op-cost
!f = tensor<?x10xf32>
!q = tensor<?x10x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: !f, %q: !q) {
  %one = arith.constant dense<1.0> : tensor<f32>
  %0 = tfl.add(%x, %one) {fused_activation_function = "NONE"} : (!f, tensor<f32>) -> !f
  %1 = "tfl.tanh"(%q) : (!q) -> !q
  %2 = "tfl.dequantize"(%1) : (!q) -> !f
  %3 = "tfl.pack"(%0, %2) {axis = 0 : i32, values_count = 2 : i32} : (!f, !f) -> tensor<2x?x10xf32>
  %4 = "tfl.abs"(%x) {tac.skip_target_annotation} : (!f) -> !f
  return
}
// -----
func.func @f(%x: tensor<f32>) {
  %0 = "tfl.abs"(%x) {tac.device = "DSP", tac.skip_target_annotation} : (tensor<f32>) -> tensor<f32>
  return
}
