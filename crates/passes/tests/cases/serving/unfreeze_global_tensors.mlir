// RUN: --tf-saved-model-unfreeze-mutable-global-tensors

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "v", type = tensor<?xf32>, value = dense<1.0> : tensor<2xf32>} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "k", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  func.func @f(%v: tensor<!tf_type.resource<tensor<?xf32>>> {tf_saved_model.bound_input = @v}, %k: tensor<!tf_type.resource<tensor<f32>>> {tf_saved_model.bound_input = @k}) attributes {tf_saved_model.exported_names = ["f"]} {
    "tf.Use"(%v, %k) : (tensor<!tf_type.resource<tensor<?xf32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> ()
    return
  }
}

// -----

// The variable is filled before the initializer's own work.
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@init]} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "v", type = tensor<f32>, value = dense<1.0> : tensor<f32>} : () -> ()
  func.func @init() attributes {tf_saved_model.exported_names = ["init"], tf_saved_model.initializer_type = "init_op"} {
    "tf.Work"() : () -> ()
    return
  }
}
