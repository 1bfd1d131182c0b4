// RUN: --symbol-dce

// Functions that only name each other go; any attribute keeps one.
func.func private @ping() {
  func.call @pong() : () -> ()
  return
}
func.func private @pong() {
  func.call @ping() : () -> ()
  return
}
func.func private @unused_declaration()
func.func private @named()
func.func @main() {
  "tf.Mystery"() {f = #tf_type.func<@named, {}>} : () -> ()
  return
}

// -----

module @inner {
  func.func nested @used() {
    return
  }
  func.func nested @unused() {
    return
  }
}
module @hidden attributes {sym_visibility = "private"} {
}
func.func @main() {
  "tf.Mystery"() {f = @inner::@used} : () -> ()
  return
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.asset"() {sym_name = "words", sym_visibility = "private", filename = "words.txt"} : () -> ()
}
