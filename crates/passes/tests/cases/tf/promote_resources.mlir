// RUN: --tf-promote-resources-to-args
// Each mix of reading and writing, for arguments and for handles.
func.func @main(%unused: tensor<!tf_type.resource<tensor<f32>>> {tf.a}, %read: tensor<!tf_type.resource<tensor<f32>>>, %both: tensor<!tf_type.resource<tensor<f32>>> {tf.b}, %x: tensor<f32>) -> (tensor<f32> {tf.c}) {
  %w = "tf.VarHandleOp"() {container = "", shared_name = "written"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %u = "tf.VarHandleOp"() {container = "", shared_name = "unused"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %rw = "tf.VarHandleOp"() {container = "", shared_name = "both"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %r = "tf.VarHandleOp"() {container = "", shared_name = "read"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %0 = "tf.ReadVariableOp"(%read) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %1 = "tf.ReadVariableOp"(%rw) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %2 = "tf.ReadVariableOp"(%r) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %3 = "tf.ReadVariableOp"(%both) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  "tf.AssignVariableOp"(%rw, %0) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%w, %1) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%both, %2) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return %3 : tensor<f32>
}

// -----

// A variable that is not initialized stays a variable.
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v", _is_initialized = false} : () -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// Control flow is lifted first.
func.func @main(%p: tensor<i1>, %v: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf.IfRegion"(%p) ({
    "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i1>) -> ()
  return
}

// -----

// Only `main` changes, and asking whether a variable has a value gives true.
func.func @main(%v: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1> {
  %0 = "tf.VarIsInitializedOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1>
  return %0 : tensor<i1>
}
func.func @other(%v: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32> {
  %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// What is written may have a less precise type than the variable.
func.func @main(%v: tensor<!tf_type.resource<tensor<2xf32>>>, %x: tensor<*xf32>) -> (tensor<*xf32>, tensor<2xf32>) {
  %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<*xf32>
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<2xf32>>>, tensor<*xf32>) -> ()
  %1 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<2xf32>
  return %0, %1 : tensor<*xf32>, tensor<2xf32>
}

// -----

// Handles with one name are one variable.
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %a = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %b = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %0 = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// A module without `main`.
func.func @other(%v: tensor<!tf_type.resource<tensor<f32>>>) {
  return
}

// -----

// Error: a variable with another kind of user.
func.func @main(%v: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf.AssignAddVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}

// -----

// Error: a variable whose value has no known type.
func.func @main(%v: tensor<!tf_type.resource>) {
  return
}

// -----

// Error: a variable that is returned.
func.func @main(%v: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>> {
  return %v : tensor<!tf_type.resource<tensor<f32>>>
}

// -----

// An access inside a cluster.
func.func @main(%v: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32> {
  %r = "tf_device.cluster"() ({
    %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    tf_device.return %0 : tensor<f32>
  }) : () -> tensor<f32>
  return %r : tensor<f32>
}
