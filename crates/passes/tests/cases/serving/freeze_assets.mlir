// RUN: --tf-saved-model-freeze-assets

// The offset is kept, and so is an argument that another op needs.
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.asset"() {sym_name = "a", filename = "a.txt"} : () -> ()
  "tf_saved_model.asset"() {sym_name = "b", filename = "b.txt"} : () -> ()
  func.func @init(%t: tensor<!tf_type.resource> {tf_saved_model.index_path = [0]}, %a: tensor<!tf_type.string> {tf_saved_model.bound_input = @a}, %b: tensor<!tf_type.string> {tf_saved_model.bound_input = @b}) attributes {tf_saved_model.exported_names = ["init"]} {
    "tf.InitializeTableFromTextFileV2"(%t, %a) {key_index = -2, value_index = -1, offset = 3} : (tensor<!tf_type.resource>, tensor<!tf_type.string>) -> ()
    "tf.Use"(%b) : (tensor<!tf_type.string>) -> ()
    return
  }
}
