// RUN: --tf-saved-model-remove-vars-in-session-initializer
!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@init]} : () -> ()
  func.func @init() attributes {tf_saved_model.exported_names = ["init"]} {
    %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !var
    %w = "tf.VarHandleOp"() {container = "", shared_name = "w"} : () -> !var
    %idle = "tf.VarHandleOp"() {container = "", shared_name = "idle"} : () -> !var
    %own = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %shared = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
    %noise = "tf.Noise"(%own) : (tensor<f32>) -> tensor<f32>
    "tf.AssignVariableOp"(%v, %noise) : (!var, tensor<f32>) -> ()
    %read = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    %sum = "tf.AddV2"(%read, %shared) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.AssignVariableOp"(%w, %sum) : (!var, tensor<f32>) -> ()
    "tf.Log"(%shared) : (tensor<f32>) -> tensor<f32>
    return
  }
  func.func @serve() attributes {tf_saved_model.exported_names = ["serve"]} {
    %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !var
    return
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@init]} : () -> ()
  func.func @init() attributes {tf_saved_model.exported_names = ["init"]} {
    %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !var
    %read = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    "tf.Report"(%read) : (tensor<f32>) -> ()
    return
  }
}

// -----
// Error: an initializer of two blocks.
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@init]} : () -> ()
  func.func @init() attributes {tf_saved_model.exported_names = ["init"]} {
    cf.br ^next
  ^next:
    return
  }
}
