// RUN: --tf-saved-model-convert-session-initializer-to-function
module attributes {tf_saved_model.semantics} {
  func.func @tables() attributes {tf_saved_model.exported_names = ["tables"]} { return }
  "tf_saved_model.session_initializer"() {initializers = [@restore, @tables]} : () -> ()
  func.func @restore() attributes {tf_saved_model.exported_names = ["restore"]} { return }
}

// -----

module attributes {tf_saved_model.semantics} {
  func.func @serve() attributes {tf_saved_model.exported_names = ["serve"]} { return }
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = []} : () -> ()
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@tables]} : () -> ()
  "tf_saved_model.asset"() {filename = "words.txt", sym_name = "words"} : () -> ()
  func.func @tables(%path: tensor<!tf_type.string> {tf_saved_model.bound_input = @words}) attributes {tf_saved_model.exported_names = ["tables"]} { return }
}
