// RUN: --tf-strip-saved-module-metadata

module attributes {tf_saved_model.semantics} {
  func.func @f(%x: tensor<f32> {tf_saved_model.index_path = [0], tf.device = "a"}) -> (tensor<f32> {tf_saved_model.index_path = []}) attributes {tf_saved_model.exported_names = ["f"]} {
    return %x : tensor<f32>
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@init]} : () -> ()
  func.func @init() attributes {tf_saved_model.exported_names = ["init"]} {
    return
  }
}
