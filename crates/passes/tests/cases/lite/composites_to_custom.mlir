// RUN: --stablehlo-composite-legalize-tfl-custom
!f = tensor<f32>
func.func private @three(!f, !f, !f) -> !f
func.func @f(%a: !f, %b: !f, %c: !f) -> !f {
  %0 = stablehlo.composite "odml.update_kv_cache" %a, %b, %c {decomposition = @three} : (!f, !f, !f) -> !f
  %1 = stablehlo.composite "odml.detector" %0, %b, %c {decomposition = @three, composite_attributes = {k = 3, list = [1]}} : (!f, !f, !f) -> !f
  %2 = stablehlo.composite "my.own" %1, %b, %c {decomposition = @three} : (!f, !f, !f) -> !f
  return %2 : !f
}
