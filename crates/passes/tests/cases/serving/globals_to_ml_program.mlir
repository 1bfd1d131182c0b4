// RUN: --tf-saved-model-lower-globals-to-mlprogram

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "v", type = tensor<f32>, value = dense<1.0> : tensor<f32>, tf_saved_model.exported_names = ["steps"]} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "k", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  func.func @f(%v: tensor<!tf_type.resource<tensor<f32>>> {tf_saved_model.bound_input = @v}, %k: tensor<!tf_type.resource<tensor<f32>>> {tf_saved_model.bound_input = @k}) attributes {tf_saved_model.exported_names = ["f"]} {
    %x = "tf.ReadVariableOp"(%k) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    cf.br ^next(%v : tensor<!tf_type.resource<tensor<f32>>>)
  ^next(%h: tensor<!tf_type.resource<tensor<f32>>>):
    "tf.AssignVariableOp"(%h, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    "tf.AssignAddVariableOp"(%h, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  func.func @f() attributes {tf_saved_model.exported_names = ["f"]} {
    %h = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
    %x = "tf.ReadVariableOp"(%h) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "fixed", type = tensor<i32>, value = dense<3> : tensor<i32>} : () -> ()
  func.func @set(%x: tensor<i32> {tf_saved_model.index_path = [0]}, %v: tensor<!tf_type.resource<tensor<i32>>> {tf_saved_model.bound_input = @fixed}) attributes {tf_saved_model.exported_names = ["set"]} {
    "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<i32>>>, tensor<i32>) -> ()
    return
  }
}
