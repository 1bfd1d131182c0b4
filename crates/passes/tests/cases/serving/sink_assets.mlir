// RUN: --tf-saved-model-asset-sinking=saved-model-dir=model/

// Only initializers get paths, so `@both` is still needed.
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@init]} : () -> ()
  "tf_saved_model.asset"() {sym_name = "one", filename = "assets/one.txt"} : () -> ()
  "tf_saved_model.asset"() {sym_name = "both", filename = "assets/both.txt"} : () -> ()
  func.func @init(%a: tensor<!tf_type.string> {tf_saved_model.bound_input = @one}, %b: tensor<!tf_type.string> {tf_saved_model.bound_input = @both}) attributes {tf_saved_model.exported_names = ["init"]} {
    "tf.Use"(%a, %b) : (tensor<!tf_type.string>, tensor<!tf_type.string>) -> ()
    return
  }

  func.func @serve(%b: tensor<!tf_type.string> {tf_saved_model.bound_input = @both}) attributes {tf_saved_model.exported_names = ["serve"]} {
    "tf.Use"(%b) : (tensor<!tf_type.string>) -> ()
    return
  }
}
