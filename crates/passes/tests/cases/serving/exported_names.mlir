// RUN: --tf-saved-model-add-functions-for-exported-names

module attributes {tf_saved_model.semantics} {
  func.func @f(%x: tensor<f32> {tf_saved_model.index_path = [0]}) -> (tensor<f32> {tf_saved_model.index_path = []}) attributes {tf_saved_model.exported_names = ["f", "g"]} {
    return %x : tensor<f32>
  }
}

// -----

// A function that has its name already is passed over, and the list of initializers follows.
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@init]} : () -> ()
  func.func @same() attributes {tf_saved_model.exported_names = ["same"]} {
    return
  }

  func.func @init() attributes {tf_saved_model.exported_names = ["start"]} {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  func.func @f() attributes {tf_saved_model.exported_names = ["taken"]} {
    return
  }

  func.func private @taken() {
    return
  }
}
