// RUN: --tf-shape-inference

// Sizes follow through arithmetic on shapes, even where only some are known.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%x: tensor<?x4x6xf32>, %n: tensor<i32>, %any: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
    %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %nine = "tf.Mul"(%three, %three) : (tensor<i32>, tensor<i32>) -> tensor<*xi32>
    %more = "tf.AddV2"(%nine, %n) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
    %pair = "tf.Pack"(%more, %nine) {axis = 0} : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
    %shape = "tf.Shape"(%x) : (tensor<?x4x6xf32>) -> tensor<*xi32>
    %both = "tf.ConcatV2"(%shape, %pair, %zero) : (tensor<*xi32>, tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
    %0 = "tf.Reshape"(%any, %pair) : (tensor<*xf32>, tensor<*xi32>) -> tensor<*xf32>
    %1 = "tf.Reshape"(%any, %both) : (tensor<*xf32>, tensor<*xi32>) -> tensor<*xf32>
    %2 = "tf.Unknown"(%0) : (tensor<*xf32>) -> tensor<*xf32>
    return %0, %1, %2 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
  }
}

// -----
// Types and constants cross a call in both directions. Callers that disagree change nothing.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%x: tensor<6xf32>, %y: tensor<2xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
    %sizes = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
    %0:2 = "tf.PartitionedCall"(%x, %sizes) {f = @reshape} : (tensor<6xf32>, tensor<2xi32>) -> (tensor<*xf32>, tensor<*xi32>)
    %1 = "tf.RandomUniform"(%0#1) : (tensor<*xi32>) -> tensor<*xf32>
    %2 = "tf.PartitionedCall"(%x) {f = @shared} : (tensor<6xf32>) -> tensor<*xf32>
    %3 = "tf.PartitionedCall"(%y) {f = @shared} : (tensor<2xf32>) -> tensor<*xf32>
    return %0#0, %1, %3 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
  }
  func.func private @reshape(%x: tensor<*xf32>, %sizes: tensor<*xi32>) -> (tensor<*xf32>, tensor<*xi32>) {
    %0 = "tf.Reshape"(%x, %sizes) : (tensor<*xf32>, tensor<*xi32>) -> tensor<*xf32>
    return %0, %sizes : tensor<*xf32>, tensor<*xi32>
  }
  func.func private @shared(%x: tensor<?xf32>) -> tensor<*xf32> {
    %0 = "tf.Neg"(%x) : (tensor<?xf32>) -> tensor<*xf32>
    return %0 : tensor<*xf32>
  }
}

// -----
// A result of a branch is refined only if every branch agrees.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%p: tensor<i1>, %a: tensor<2xf32>, %b: tensor<3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
    %0:2 = "tf.If"(%p, %a, %b) {then_branch = @then, else_branch = @else, is_stateless = true}
        : (tensor<i1>, tensor<2xf32>, tensor<3xf32>) -> (tensor<*xf32>, tensor<*xf32>)
    return %0#0, %0#1 : tensor<*xf32>, tensor<*xf32>
  }
  func.func private @then(%a: tensor<*xf32>, %b: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
    return %a, %a : tensor<*xf32>, tensor<*xf32>
  }
  func.func private @else(%a: tensor<*xf32>, %b: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
    return %a, %b : tensor<*xf32>, tensor<*xf32>
  }
}

// -----
// A list learns its element shape from a write inside a loop, which needs a second round.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%x: tensor<2x5xf32>, %n: tensor<i32>, %p: tensor<i1>) -> tensor<*xf32> {
    %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
    %list = "tf.TensorListReserve"(%any, %n) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
    %0:2 = "tf.WhileRegion"(%list, %x) ({
    ^bb0(%l: tensor<!tf_type.variant>, %v: tensor<*xf32>):
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, {
    ^bb0(%l: tensor<!tf_type.variant>, %v: tensor<*xf32>):
      %next = "tf.Tanh"(%v) : (tensor<*xf32>) -> tensor<*xf32>
      %written = "tf.TensorListSetItem"(%l, %n, %next) : (tensor<!tf_type.variant>, tensor<i32>, tensor<*xf32>) -> tensor<!tf_type.variant>
      "tf.Yield"(%written, %next) : (tensor<!tf_type.variant>, tensor<*xf32>) -> ()
    }) {is_stateless = true} : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<2x5xf32>) -> (tensor<!tf_type.variant>, tensor<*xf32>)
    %1 = "tf.TensorListStack"(%0#0, %any) {num_elements = 7} : (tensor<!tf_type.variant>, tensor<i32>) -> tensor<*xf32>
    return %1 : tensor<*xf32>
  }
}

// -----
// With `shape_invariant`, the body sees only what the operand and the result have in common.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%x: tensor<1x8xf32>) -> tensor<?x8xf32> {
    %0 = "tf.While"(%x) {cond = @cond, body = @body, is_stateless = true, shape_invariant} : (tensor<1x8xf32>) -> tensor<?x8xf32>
    return %0 : tensor<?x8xf32>
  }
  func.func private @cond(%x: tensor<*xf32>) -> tensor<i1> {
    %0 = "tf.Unknown"(%x) : (tensor<*xf32>) -> tensor<i1>
    return %0 : tensor<i1>
  }
  func.func private @body(%x: tensor<*xf32>) -> tensor<*xf32> {
    %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %0 = "tf.ConcatV2"(%x, %x, %zero) : (tensor<*xf32>, tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
    return %0 : tensor<*xf32>
  }
}

// -----
// Types leave clusters, islands and graphs. An op that needs the old type gets a cast.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%v: tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<*xf32> {
    %0 = tf_executor.graph {
      %out, %done = tf_executor.island {
        %1 = "tf_device.cluster"() ({
          %read = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<*xf32>
          tf_device.return %read : tensor<*xf32>
        }) : () -> tensor<*xf32>
        func.call @strict(%1) : (tensor<*xf32>) -> ()
        tf_executor.yield %1 : tensor<*xf32>
      }
      tf_executor.fetch %out : tensor<*xf32>
    }
    return %0 : tensor<*xf32>
  }
  func.func private @strict(tensor<*xf32>)
}

// -----
// A variable learns from what is assigned to it, and a restored tensor from its variable.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%x: tensor<3xf32>, %path: tensor<!tf_type.string>, %names: tensor<1x!tf_type.string>, %w: tensor<!tf_type.resource<tensor<5xf32>>>) {
    %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<*xf32>>>
    %0 = "tf.Neg"(%x) : (tensor<3xf32>) -> tensor<*xf32>
    "tf.AssignVariableOp"(%v, %0) : (tensor<!tf_type.resource<tensor<*xf32>>>, tensor<*xf32>) -> ()
    %1 = "tf.RestoreV2"(%path, %names, %names) : (tensor<!tf_type.string>, tensor<1x!tf_type.string>, tensor<1x!tf_type.string>) -> tensor<*xf32>
    "tf.AssignVariableOp"(%w, %1) : (tensor<!tf_type.resource<tensor<5xf32>>>, tensor<*xf32>) -> ()
    return
  }
}

// -----
// Without `tf.versions`, nothing changes.
func.func @main(%x: tensor<3xf32>) -> tensor<*xf32> {
  %0 = "tf.Neg"(%x) : (tensor<3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----
// A function that calls itself is not entered again.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%x: tensor<3xf32>) -> tensor<*xf32> {
    %0 = "tf.Neg"(%x) : (tensor<3xf32>) -> tensor<*xf32>
    %1 = "tf.PartitionedCall"(%0) {f = @main} : (tensor<*xf32>) -> tensor<*xf32>
    return %0 : tensor<*xf32>
  }
}

// -----
// A number is cast back for the replicate. A string keeps its type instead.
module attributes {tf.versions = {producer = 1000 : i32}} {
  func.func @main(%x: tensor<f32>, %s: tensor<!tf_type.string>) {
    %0 = "tf.Identity"(%x) : (tensor<f32>) -> tensor<*xf32>
    %1 = "tf.Identity"(%s) : (tensor<!tf_type.string>) -> tensor<*x!tf_type.string>
    tf_device.replicate(%0 as %a: tensor<*xf32>, %1 as %b: tensor<*x!tf_type.string>) {n = 2 : i32} {
      tf_device.return
    }
    return
  }
}

// -----
// Error: the body contradicts the type of the result.
module attributes {tf.versions = {producer = 1000 : i32}} {
  func.func @main(%x: tensor<2xf32>, %p: tensor<i1>) {
    %0 = "tf.WhileRegion"(%x) ({
    ^bb0(%a: tensor<*xf32>):
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, {
    ^bb0(%a: tensor<*xf32>):
      %1 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<*xf32>
      "tf.Yield"(%1) : (tensor<*xf32>) -> ()
    }) {is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<3xf32>
    return
  }
}

// -----
// A graph follows an argument that its caller makes less precise.
module attributes {tf.versions = {producer = 1000 : i32}} {
  func.func @main(%x: tensor<*xf32>) {
    %0 = "tf.PartitionedCall"(%x) {f = @f, config = "", config_proto = "", executor_type = ""} : (tensor<*xf32>) -> tensor<*xf32>
    return
  }
  func.func private @f(%x: tensor<f32>) -> tensor<f32> {
    %0 = tf_executor.graph {
      tf_executor.fetch %x : tensor<f32>
    }
    return %0 : tensor<f32>
  }
}

// -----
// A sum over all axes resolves in one run.
module attributes {tf.versions = {producer = 900 : i32}} {
  func.func @f(%x: tensor<2x3xf32>) -> tensor<*xf32> {
    %first = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %step = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
    %y = "tf.Abs"(%x) : (tensor<2x3xf32>) -> tensor<*xf32>
    %rank = "tf.Rank"(%y) : (tensor<*xf32>) -> tensor<*xi32>
    %all = "tf.Range"(%first, %rank, %step) : (tensor<i32>, tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
    %sum = "tf.Sum"(%y, %all) {keep_dims = true} : (tensor<*xf32>, tensor<*xi32>) -> tensor<*xf32>
    return %sum : tensor<*xf32>
  }
}

// -----
// A popped element is refined only together with its list.
module attributes {tf.versions = {producer = 900 : i32}} {
  func.func @f(%arg0: tensor<i32>, %arg1: tensor<i1>, %arg2: tensor<3xi32>, %arg3: tensor<0xi64>) -> tensor<!tf_type.variant<tensor<?x1xf32>>> {
    %cst = "tf.Const"() <{value = dense<[-1, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
    %0 = "tf.TensorListReserve"(%cst, %arg0) : (tensor<2xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<?x1xf32>>>
    %output_handle, %tensor = "tf.TensorListPopBack"(%0, %cst) : (tensor<!tf_type.variant<tensor<?x1xf32>>>, tensor<2xi32>) -> (tensor<!tf_type.variant<tensor<?x1xf32>>>, tensor<*xf32>)
    %1 = "tf.ZerosLike"(%output_handle) : (tensor<!tf_type.variant<tensor<?x1xf32>>>) -> tensor<!tf_type.variant<tensor<?x1xf32>>>
    %2 = "tf.StopGradient"(%output_handle) : (tensor<!tf_type.variant<tensor<?x1xf32>>>) -> tensor<!tf_type.variant<tensor<?x1xf32>>>
    return %2 : tensor<!tf_type.variant<tensor<?x1xf32>>>
  }
}

// -----
// An item that does not fit its list tells nothing.
module attributes {tf.versions = {producer = 900 : i32}} {
  func.func @f(%arg0: tensor<i32>, %arg1: tensor<i1>, %arg2: tensor<3xi32>, %arg3: tensor<0xi64>) -> tensor<*xf32> {
    %cst = "tf.Const"() <{value = dense<[-1, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
    %0 = "tf.Src"() : () -> tensor<3x16x1xf32>
    %1 = "tf.TensorListFromTensor"(%0, %cst) : (tensor<3x16x1xf32>, tensor<2xi32>) -> tensor<!tf_type.variant>
    %2 = "tf.Src"() : () -> tensor<16x2xf32>
    %3 = "tf.TensorListSetItem"(%1, %arg0, %2) : (tensor<!tf_type.variant>, tensor<i32>, tensor<16x2xf32>) -> tensor<!tf_type.variant>
    %4 = "tf.TensorListStack"(%3, %cst) : (tensor<!tf_type.variant>, tensor<2xi32>) -> tensor<*xf32>
    return %4 : tensor<*xf32>
  }
}

// -----
// A query that is answered keeps its own type.
module attributes {tf.versions = {producer = 900 : i32}} {
  func.func @f(%arg0: tensor<i32>, %arg1: tensor<i1>, %arg2: tensor<3xi32>, %arg3: tensor<0xi64>) -> tensor<*xf32> {
    %cst = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
    %0 = "tf.TensorListReserve"(%cst, %arg0) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<?x1xf32>>>
    %1 = "tf.TensorListElementShape"(%0) : (tensor<!tf_type.variant<tensor<?x1xf32>>>) -> tensor<*xi32>
    "tf.Sink"(%1) : (tensor<*xi32>) -> ()
    %2 = "tf.TensorListStack"(%0, %cst) : (tensor<!tf_type.variant<tensor<?x1xf32>>>, tensor<i32>) -> tensor<*xf32>
    %3 = "tf.TensorListStack"(%0, %cst) : (tensor<!tf_type.variant<tensor<?x1xf32>>>, tensor<i32>) -> tensor<*xf32>
    return %3 : tensor<*xf32>
  }
}

// -----
// Rows that do not fit the given shape tell nothing.
module attributes {tf.versions = {producer = 900 : i32}} {
  func.func @f(%arg0: tensor<i32>, %arg1: tensor<3x16x8xf32>, %arg2: tensor<?x8xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
    %cst = "tf.Const"() <{value = dense<4> : tensor<2xi32>}> : () -> tensor<2xi32>
    %cst_0 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
    %0 = "tf.TensorListFromTensor"(%arg1, %cst) : (tensor<3x16x8xf32>, tensor<2xi32>) -> tensor<!tf_type.variant>
    %1 = "tf.TensorListSetItem"(%0, %arg0, %arg2) : (tensor<!tf_type.variant>, tensor<i32>, tensor<?x8xf32>) -> tensor<!tf_type.variant>
    %2 = "tf.TensorListGetItem"(%1, %arg0, %cst_0) : (tensor<!tf_type.variant>, tensor<i32>, tensor<i32>) -> tensor<*xf32>
    %3 = "tf.TensorListStack"(%1, %cst_0) : (tensor<!tf_type.variant>, tensor<i32>) -> tensor<*xf32>
    return %2, %3 : tensor<*xf32>, tensor<*xf32>
  }
}

// -----
// Up to this version, an empty shape on a placeholder means an unknown rank.
module attributes {tf.versions = {producer = 21 : i32}} {
  func.func @main() -> (tensor<*xf32>, tensor<*xf32>) {
    %any = "tf.Placeholder"() {shape = #tf_type.shape<>} : () -> tensor<*xf32>
    %pair = "tf.Placeholder"() {shape = #tf_type.shape<2>} : () -> tensor<*xf32>
    return %any, %pair : tensor<*xf32>, tensor<*xf32>
  }
}
