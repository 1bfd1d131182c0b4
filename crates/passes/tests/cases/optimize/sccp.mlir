// RUN: --sccp

// `@square` is always given 3, and `@negate` is not.
func.func @calls(%p: tensor<i1>) -> (tensor<i32>, tensor<i32>, tensor<i32>) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %three = "tf.AddV2"(%one, %two) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %a = "func.call"(%three) {callee = @square} : (tensor<i32>) -> tensor<i32>
  %b = "func.call"(%one) {callee = @negate} : (tensor<i32>) -> tensor<i32>
  %c = "func.call"(%two) {callee = @negate} : (tensor<i32>) -> tensor<i32>
  %d = "tf.IfRegion"(%p) ({
    "tf.Yield"(%a) : (tensor<i32>) -> ()
  }, {
    "tf.Yield"(%a) : (tensor<i32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<i32>
  return %b, %c, %d : tensor<i32>, tensor<i32>, tensor<i32>
}

func.func private @square(%x: tensor<i32>) -> tensor<i32> {
  %y = "tf.Mul"(%x, %x) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %y : tensor<i32>
}

func.func private @negate(%x: tensor<i32>) -> tensor<i32> {
  %y = "tf.Neg"(%x) : (tensor<i32>) -> tensor<i32>
  return %y : tensor<i32>
}

// What `^never` passes on does not count.
func.func @branches() -> tensor<i32> {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %true = arith.constant true
  cf.cond_br %true, ^join(%one : tensor<i32>), ^never
^never():
  %two = "tf.AddV2"(%one, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  cf.br ^join(%two : tensor<i32>)
^join(%v: tensor<i32>):
  %w = "tf.Neg"(%v) : (tensor<i32>) -> tensor<i32>
  return %w : tensor<i32>
}
