// RUN: --symbol-privatize=exclude=main

func.func @main() {
  return
}

func.func @helper() {
  return
}
ml_program.global public @steps(1 : i32) : i32
module @inner { func.func @untouched() { return } }

// -----

module attributes {tf_saved_model.semantics} {
  func.func @serve() attributes {tf_saved_model.exported_names = ["serve"]} {
    return
  }
}
