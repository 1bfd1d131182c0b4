// RUN:
func.func private @types(
  !quant.uniform<ui8<1:255>:f32, 0.1:128>, tensor<2x!quant.uniform<i8:f16:0, {0.5, 2.0:-1}>>,
  tensor<2x4x!quant.uniform<i4:f32:{0:1, 1:2}, {{1.0, 2.0:1}, {3.0, 4.0}}>>,
  !quant.any<i8:f32>, !quant.calibrated<f32<-1.0:2.0>>)
// -----
func.func @ops(%a: tensor<2xf32>, %b: tensor<f32>) {
  %0 = "tfl.add"(%a, %a) {fused_activation_function = "NONE", note} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = tfl.add(%a, %b) {fused_activation_function = "RELU", note} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = quant.qcast %a : tensor<2xf32> to tensor<2x!quant.uniform<i8:f32, 1.0>>
  %3, %c = tfl.control_node { "tfl.yield"(%a) : (tensor<2xf32>) -> () } {note}
  return
}
// -----
func.func private @f(!quant.uniform<i8<-200:2>:f32, 1.0>)
// -----
func.func private @f(!quant.uniform<i8:f32, 0.0>)
// -----
func.func private @f(!quant.uniform<i8:f32, {1.0}>)
