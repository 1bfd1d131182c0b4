// RUN: --tfl-decompose-hybrid-quantization --tfl-get-arithmetic-count
!q = tensor<3x3x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: tensor<3x3xf32>, %w: !q, %bias: tensor<3xf32>) -> !q {
  %none = "tfl.no_value"() {value} : () -> none
  %mixed = "tfl.fully_connected"(%x, %w, %bias) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<3x3xf32>, !q, tensor<3xf32>) -> !q
  %whole = "tfl.fully_connected"(%mixed, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!q, !q, none) -> !q
  return %whole : !q
}
