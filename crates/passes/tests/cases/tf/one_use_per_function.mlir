// RUN: --tf-guarantee-all-funcs-one-use

// A copy's own callees are copied in turn. One op may name a function twice.
func.func @main(%p: tensor<i1>) {
  "tf.If"(%p) {then_branch = @outer, else_branch = @outer, is_stateless = true} : (tensor<i1>) -> ()
  "tf.PartitionedCall"() {f = @outer} : () -> ()
  return
}
func.func private @outer() {
  call @inner() : () -> ()
  return
}
func.func @inner() {
  return
}

// -----
module {
  func.func @ping() {
    call @pong() : () -> ()
    return
  }
  func.func private @pong() {
    "tf.PartitionedCall"() {f = @ping} : () -> ()
    return
  }
}
