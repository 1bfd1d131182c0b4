// RUN: --tf-tensor-list-ops-decomposition
// Gathering with constant neighbours, and with any indices.
func.func @main(%t: tensor<4x2xi32>, %i: tensor<3xi32>) -> (tensor<2x2xi32>, tensor<3x2xi32>) {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %l = "tf.TensorListFromTensor"(%t, %shape) : (tensor<4x2xi32>, tensor<1xi32>) -> tensor<!tf_type.variant<tensor<2xi32>>>
  %near = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.TensorListGather"(%l, %near, %shape) : (tensor<!tf_type.variant<tensor<2xi32>>>, tensor<2xi32>, tensor<1xi32>) -> tensor<2x2xi32>
  %1 = "tf.TensorListGather"(%l, %i, %shape) : (tensor<!tf_type.variant<tensor<2xi32>>>, tensor<3xi32>, tensor<1xi32>) -> tensor<3x2xi32>
  return %0, %1 : tensor<2x2xi32>, tensor<3x2xi32>
}

// -----

// A loop with regions carries the length too.
func.func @main(%x: tensor<i32>, %p: tensor<i1>) -> tensor<i32> {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %max = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %l = "tf.EmptyTensorList"(%shape, %max) : (tensor<0xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<i32>>>
  %0, %1 = "tf.WhileRegion"(%l, %x) ({
  ^bb0(%c0: tensor<!tf_type.variant<tensor<i32>>>, %c1: tensor<i32>):
    %n = "tf.TensorListLength"(%c0) : (tensor<!tf_type.variant<tensor<i32>>>) -> tensor<i32>
    %go = "tf.Less"(%n, %c1) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<!tf_type.variant<tensor<i32>>>, %b1: tensor<i32>):
    %more = "tf.TensorListPushBack"(%b0, %b1) : (tensor<!tf_type.variant<tensor<i32>>>, tensor<i32>) -> tensor<!tf_type.variant<tensor<i32>>>
    "tf.Yield"(%more, %b1) : (tensor<!tf_type.variant<tensor<i32>>>, tensor<i32>) -> ()
  }) {is_stateless = true, _k = 1} : (tensor<!tf_type.variant<tensor<i32>>>, tensor<i32>) -> (tensor<!tf_type.variant<tensor<i32>>>, tensor<i32>)
  %2 = "tf.TensorListLength"(%0) : (tensor<!tf_type.variant<tensor<i32>>>) -> tensor<i32>
  return %2 : tensor<i32>
}

// -----

// A list of fixed length stays so through a loop.
func.func @main(%t: tensor<3xi32>, %p: tensor<i1>) -> tensor<i32> {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %l = "tf.TensorListFromTensor"(%t, %shape) : (tensor<3xi32>, tensor<0xi32>) -> tensor<!tf_type.variant<tensor<i32>>>
  %0, %1 = "tf.While"(%l, %p) {cond = @cond, body = @body, is_stateless = true} : (tensor<!tf_type.variant<tensor<i32>>>, tensor<i1>) -> (tensor<!tf_type.variant<tensor<i32>>>, tensor<i1>)
  %2 = "tf.TensorListLength"(%0) : (tensor<!tf_type.variant<tensor<i32>>>) -> tensor<i32>
  return %2 : tensor<i32>
}
func.func private @cond(%l: tensor<!tf_type.variant<tensor<i32>>>, %p: tensor<i1>) -> tensor<i1> {
  return %p : tensor<i1>
}
func.func private @body(%l: tensor<!tf_type.variant<tensor<i32>>>, %p: tensor<i1>) -> (tensor<!tf_type.variant<tensor<i32>>>, tensor<i1>) {
  return %l, %p : tensor<!tf_type.variant<tensor<i32>>>, tensor<i1>
}

// -----

// The element shape comes from the operand when the type has none, and from the type otherwise.
func.func @main() -> (tensor<*xi32>, tensor<*xi32>) {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi64>} : () -> tensor<1xi64>
  %max = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %l = "tf.TensorListReserve"(%shape, %max) : (tensor<1xi64>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xi32>>>
  %0 = "tf.TensorListElementShape"(%l) : (tensor<!tf_type.variant<tensor<*xi32>>>) -> tensor<*xi32>
  %m = "tf.TensorListReserve"(%shape, %max) : (tensor<1xi64>, tensor<i32>) -> tensor<!tf_type.variant<tensor<3xi32>>>
  %1 = "tf.TensorListElementShape"(%m) : (tensor<!tf_type.variant<tensor<3xi32>>>) -> tensor<*xi32>
  return %0, %1 : tensor<*xi32>, tensor<*xi32>
}

// -----

// Stacking a list that can grow gives its whole buffer.
func.func @main(%x: tensor<i32>) -> tensor<?xi32> {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %max = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %l = "tf.EmptyTensorList"(%shape, %max) : (tensor<0xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<i32>>>
  %0 = "tf.TensorListStack"(%l, %shape) : (tensor<!tf_type.variant<tensor<i32>>>, tensor<0xi32>) -> tensor<?xi32>
  %1 = "tf.Neg"(%0) : (tensor<?xi32>) -> tensor<?xi32>
  return %1 : tensor<?xi32>
}

// -----

// Lists made inside branches.
func.func @main(%p: tensor<i1>, %t: tensor<3xi32>) -> tensor<i32> {
  %l = "tf.If"(%p, %t) {then_branch = @a, else_branch = @b, is_stateless = true} : (tensor<i1>, tensor<3xi32>) -> tensor<!tf_type.variant<tensor<i32>>>
  %0 = "tf.TensorListLength"(%l) : (tensor<!tf_type.variant<tensor<i32>>>) -> tensor<i32>
  return %0 : tensor<i32>
}
func.func private @a(%t: tensor<3xi32>) -> tensor<!tf_type.variant<tensor<i32>>> {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %l = "tf.TensorListFromTensor"(%t, %shape) : (tensor<3xi32>, tensor<0xi32>) -> tensor<!tf_type.variant<tensor<i32>>>
  return %l : tensor<!tf_type.variant<tensor<i32>>>
}
func.func private @b(%t: tensor<3xi32>) -> tensor<!tf_type.variant<tensor<i32>>> {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %l = "tf.TensorListFromTensor"(%t, %shape) : (tensor<3xi32>, tensor<0xi32>) -> tensor<!tf_type.variant<tensor<i32>>>
  return %l : tensor<!tf_type.variant<tensor<i32>>>
}

// -----

// A list made by a call, and one that `main` returns.
func.func @main(%t: tensor<3xi32>) -> tensor<!tf_type.variant<tensor<i32>>> {
  %l = "tf.PartitionedCall"(%t) {f = @a, config = "", config_proto = "", executor_type = ""} : (tensor<3xi32>) -> tensor<!tf_type.variant<tensor<i32>>>
  return %l : tensor<!tf_type.variant<tensor<i32>>>
}
func.func @a(%t: tensor<3xi32>) -> tensor<!tf_type.variant<tensor<i32>>> {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %l = "tf.TensorListFromTensor"(%t, %shape) : (tensor<3xi32>, tensor<0xi32>) -> tensor<!tf_type.variant<tensor<i32>>>
  return %l : tensor<!tf_type.variant<tensor<i32>>>
}

// -----

// Identities go, whatever they carry; other functions stay as they are.
func.func @main(%t: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>) {
  %0 = "tf.Identity"(%t) : (tensor<3xi32>) -> tensor<3xi32>
  %1, %2 = "tf.IdentityN"(%0, %t) : (tensor<3xi32>, tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>)
  %3 = "tf.StopGradient"(%2) : (tensor<3xi32>) -> tensor<3xi32>
  %4 = "func.call"(%3) {callee = @other} : (tensor<3xi32>) -> tensor<3xi32>
  %5 = "tf_device.cluster"() ({
    %6 = "tf.Identity"(%t) : (tensor<3xi32>) -> tensor<3xi32>
    tf_device.return %6 : tensor<3xi32>
  }) : () -> tensor<3xi32>
  return %1, %4 : tensor<3xi32>, tensor<3xi32>
}
func.func @other(%t: tensor<3xi32>) -> tensor<3xi32> {
  %0 = "tf.Identity"(%t) : (tensor<3xi32>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// -----

// Ops that have no form on a buffer.
func.func @main(%t: tensor<3x2xi32>, %n: tensor<i32>) {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %l = "tf.TensorListFromTensor"(%t, %shape) : (tensor<3x2xi32>, tensor<1xi32>) -> tensor<!tf_type.variant<tensor<2xi32>>>
  %m = "tf.TensorListResize"(%l, %n) : (tensor<!tf_type.variant<tensor<2xi32>>>, tensor<i32>) -> tensor<!tf_type.variant<tensor<2xi32>>>
  return
}

// -----

// Error: a list from outside.
func.func @main(%l: tensor<!tf_type.variant<tensor<i32>>>) -> tensor<i32> {
  %0 = "tf.TensorListLength"(%l) : (tensor<!tf_type.variant<tensor<i32>>>) -> tensor<i32>
  return %0 : tensor<i32>
}

// -----

// Error: a tensor whose size is unknown.
func.func @main(%t: tensor<?xi32>) {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %l = "tf.TensorListFromTensor"(%t, %shape) : (tensor<?xi32>, tensor<0xi32>) -> tensor<!tf_type.variant<tensor<i32>>>
  return
}

// -----

// Error: popping from a list of fixed length.
func.func @main(%t: tensor<3xi32>) {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %l = "tf.TensorListFromTensor"(%t, %shape) : (tensor<3xi32>, tensor<0xi32>) -> tensor<!tf_type.variant<tensor<i32>>>
  %m, %x = "tf.TensorListPopBack"(%l, %shape) : (tensor<!tf_type.variant<tensor<i32>>>, tensor<0xi32>) -> (tensor<!tf_type.variant<tensor<i32>>>, tensor<i32>)
  return
}

// -----

// Error: a list with no bound.
func.func @main() {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %max = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %l = "tf.EmptyTensorList"(%shape, %max) : (tensor<0xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<i32>>>
  return
}

// -----

// Booleans, and indices of unknown number.
func.func @main(%i: tensor<?xi32>, %x: tensor<?xi1>) -> tensor<?xi1> {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %max = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %l = "tf.TensorListReserve"(%shape, %max) : (tensor<0xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<i1>>>
  %0 = "tf.TensorListGather"(%l, %i, %shape) : (tensor<!tf_type.variant<tensor<i1>>>, tensor<?xi32>, tensor<0xi32>) -> tensor<?xi1>
  return %0 : tensor<?xi1>
}

// -----

func.func @main(%i: tensor<?xi32>, %x: tensor<?xi32>) {
  %shape = "tf.Const"() {value = dense<[]> : tensor<0xi32>} : () -> tensor<0xi32>
  %max = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %l = "tf.TensorListReserve"(%shape, %max) : (tensor<0xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<i32>>>
  %0 = "tf.TensorListScatterIntoExistingList"(%l, %x, %i) : (tensor<!tf_type.variant<tensor<i32>>>, tensor<?xi32>, tensor<?xi32>) -> tensor<!tf_type.variant<tensor<i32>>>
  return
}
