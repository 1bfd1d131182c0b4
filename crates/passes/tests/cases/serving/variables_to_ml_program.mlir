// RUN: --tf-saved-model-lower-variable-ops-to-mlprogram

// `@write` always gets one variable, and `@read` two.
func.func @f(%x: tensor<?xf32>) -> tensor<*xf32> {
  %a = "tf.VarHandleOp"() {container = "box", shared_name = "a"} : () -> tensor<!tf_type.resource<tensor<2xf32>>>
  %b = "tf.VarHandleOp"() {container = "", shared_name = "b"} : () -> tensor<!tf_type.resource<tensor<2xf32>>>
  %c = "tf.VarHandleOp"() {container = "", shared_name = "c"} : () -> tensor<!tf_type.resource<tensor<2xf32>>>
  "func.call"(%a, %x) {callee = @write} : (tensor<!tf_type.resource<tensor<2xf32>>>, tensor<?xf32>) -> ()
  "func.call"(%b) {callee = @read} : (tensor<!tf_type.resource<tensor<2xf32>>>) -> ()
  "func.call"(%c) {callee = @read} : (tensor<!tf_type.resource<tensor<2xf32>>>) -> ()
  %y = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

func.func private @write(%h: tensor<!tf_type.resource<tensor<2xf32>>>, %x: tensor<?xf32>) {
  "tf.AssignVariableOp"(%h, %x) : (tensor<!tf_type.resource<tensor<2xf32>>>, tensor<?xf32>) -> ()
  return
}

func.func private @read(%h: tensor<!tf_type.resource<tensor<2xf32>>>) {
  %x = "tf.ReadVariableOp"(%h) : (tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<2xf32>
  return
}

// -----

// No tensor of zeros has this type, so the global starts with no value.
func.func @f() -> tensor<?xf32> {
  %h = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<?xf32>>>
  %x = "tf.ReadVariableOp"(%h) : (tensor<!tf_type.resource<tensor<?xf32>>>) -> tensor<?xf32>
  return %x : tensor<?xf32>
}

// -----

// An update is a load, arithmetic and a store.
func.func @update(%x: tensor<f32>) {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.AssignSubVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.ResourceApplyGradientDescent"(%v, %x, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<f32>) -> ()
  return
}

// -----

// A global cannot be destroyed.
func.func @destroy(%x: tensor<f32>) {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.DestroyResourceOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
  return
}

// -----

// The read would miss the store.
!r = tensor<!tf_type.resource<tensor<f32>>>
func.func @f(%c: i1, %x: tensor<f32>) -> tensor<f32> {
  %a = "tf.VarHandleOp"() {container = "", shared_name = "a"} : () -> !r
  %b = "tf.VarHandleOp"() {container = "", shared_name = "b"} : () -> !r
  "tf.AssignVariableOp"(%a, %x) : (!r, tensor<f32>) -> ()
  cf.cond_br %c, ^n(%a : !r), ^n(%b : !r)
^n(%h: !r):
  %y = "tf.ReadVariableOp"(%h) : (!r) -> tensor<f32>
  return %y : tensor<f32>
}
