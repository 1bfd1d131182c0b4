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
