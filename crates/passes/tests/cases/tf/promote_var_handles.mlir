// RUN: --tf-promote-var-handles-to-args
// Every function gets one argument for each name.
func.func private @f(%x: tensor<f32> {tf.a}) {
  %a = "tf.VarHandleOp"() {container = "", shared_name = "a"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %b = "tf.VarHandleOp"() {container = "", shared_name = "b"} : () -> tensor<!tf_type.resource<tensor<2xf32>>>
  %c = "tf.VarHandleOp"() {container = "other", shared_name = "a"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %d = "tf.VarHandleOp"() {container = "", shared_name = "d", _is_initialized = false} : () -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.Use"(%a, %b, %c, %d) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<2xf32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> ()
  return
}

// -----

// Handles in regions stay.
func.func @f() {
  "tf_device.cluster"() ({
    %a = "tf.VarHandleOp"() {container = "", shared_name = "a"} : () -> tensor<!tf_type.resource<tensor<f32>>>
    "tf.Use"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----
// Error: the caller would have to pass the handle.
func.func @main() {
  call @f() : () -> ()
  return
}
func.func private @f() {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  return
}

// -----
// Error: a signature has no place for the handle.
module attributes {tf_saved_model.semantics} {
  func.func @f() attributes {tf_saved_model.exported_names = ["f"]} {
    %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
    return
  }
}
