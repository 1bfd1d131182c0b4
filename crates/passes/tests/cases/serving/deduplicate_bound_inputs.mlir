// RUN: --tf-saved-model-dedup-bound-input-binding-pass

module attributes {tf_saved_model.semantics, tf_saved_model.under_construction} {
  "tf_saved_model.asset"() {sym_name = "a", filename = "a.txt"} : () -> ()
  func.func @f(%x: tensor<f32> {tf_saved_model.index_path = [0]}, %a: tensor<!tf_type.string> {tf_saved_model.bound_input = @a}, %b: tensor<!tf_type.string> {tf_saved_model.bound_input = @a}) attributes {tf_saved_model.exported_names = ["f"]} {
    "tf.Use"(%b, %a, %x) : (tensor<!tf_type.string>, tensor<!tf_type.string>, tensor<f32>) -> ()
    return
  }
}
