// RUN: --inline --mlir-print-debuginfo --mlir-print-local-scope

// The `If` becomes a call only once its condition has been inlined.
func.func private @yes() -> tensor<i1> {
  %0 = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @inner(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32> loc("abs")
  return %0 : tensor<f32>
}
func.func private @outer(%x: tensor<f32>) -> tensor<f32> {
  %0 = func.call @inner(%x) : (tensor<f32>) -> tensor<f32> loc("call")
  return %0 : tensor<f32>
}
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %p = func.call @yes() : () -> tensor<i1>
  %0 = "tf.If"(%p, %x) {then_branch = @outer, else_branch = @outer, is_stateless = true} : (tensor<i1>, tensor<f32>) -> tensor<f32> loc("if")
  return %0 : tensor<f32>
}
