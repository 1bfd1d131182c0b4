// RUN: --tf-executor-update-control-dependencies

func.func @variables(%a: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 0}, %b: tensor<!tf_type.resource<tensor<4xf32>>> {tf._resource_arg_unique_id = 1}) {
  tf_executor.graph {
    %x, %c0 = tf_executor.island wraps "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<4xf32>
    %y, %c1 = tf_executor.island(%c0) wraps "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<4xf32>
    %c2 = tf_executor.island wraps "tf.AssignVariableOp"(%b, %x) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
    %c3 = tf_executor.island wraps "tf.AssignVariableOp"(%a, %y) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
    tf_executor.fetch
  }
  return
}

// -----

func.func @branches() {
  tf_executor.graph {
    %c0 = tf_executor.island wraps "tf.First"() : () -> ()
    %c1 = tf_executor.island wraps "tf.Left"() {_parallel_execution_ids = "p0:0"} : () -> ()
    %c2 = tf_executor.island wraps "tf.Right"() {_parallel_execution_ids = "p0:1"} : () -> ()
    %c3 = tf_executor.island wraps "tf.Last"() : () -> ()
    tf_executor.fetch
  }
  return
}

// -----

func.func @switch(%x: tensor<f32>, %p: tensor<i1>) {
  tf_executor.graph {
    %c0 = tf_executor.island wraps "tf.First"() : () -> ()
    %f, %t, %c1 = tf_executor.Switch %x, %p : tensor<f32>
    tf_executor.fetch
  }
  return
}

// -----

func.func @no_graph() {
  "tf.NoOp"() : () -> ()
  return
}

// -----
!v = tensor<!tf_type.resource<tensor<f32>>>
// The write follows the first read through its data, and so needs an edge only from the last.
func.func @main(%v: !v, %x: tensor<f32>) {
  tf_executor.graph {
    %a, %0 = tf_executor.island wraps "tf.ReadVariableOp"(%v) : (!v) -> tensor<f32>
    %b, %1 = tf_executor.island wraps "tf.ReadVariableOp"(%v) : (!v) -> tensor<f32>
    %y, %2 = tf_executor.island wraps "tf.Neg"(%a) {_parallel_execution_ids = "r0:0"} : (tensor<f32>) -> tensor<f32>
    %3 = tf_executor.island wraps "tf.AssignVariableOp"(%v, %y) : (!v, tensor<f32>) -> ()
    tf_executor.fetch
  }
  return
}

// -----
!v = tensor<!tf_type.resource<tensor<f32>>>
// Nothing else puts this write after the first read. TensorFlow leaves that edge out.
func.func @main(%v: !v, %x: tensor<f32>) {
  tf_executor.graph {
    %a, %0 = tf_executor.island wraps "tf.ReadVariableOp"(%v) : (!v) -> tensor<f32>
    %b, %1 = tf_executor.island wraps "tf.ReadVariableOp"(%v) : (!v) -> tensor<f32>
    %y, %2 = tf_executor.island wraps "tf.Neg"(%x) {_parallel_execution_ids = "r0:0"} : (tensor<f32>) -> tensor<f32>
    %3 = tf_executor.island wraps "tf.AssignVariableOp"(%v, %y) : (!v, tensor<f32>) -> ()
    tf_executor.fetch
  }
  return
}

// -----
!v = tensor<!tf_type.resource<tensor<f32>>>
!u = tensor<*x!tf_type.resource>
// A cast of a handle is the same variable, so the other write stays free.
func.func @main(%x: tensor<f32>) {
  tf_executor.graph {
    %v, %0 = tf_executor.island wraps "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !v
    %w, %1 = tf_executor.island wraps "tf.VarHandleOp"() {container = "", shared_name = "w"} : () -> !v
    %u, %2 = tf_executor.island wraps "tf.Cast"(%v) : (!v) -> !u
    %3 = tf_executor.island wraps "tf.AssignVariableOp"(%v, %x) : (!v, tensor<f32>) -> ()
    %4 = tf_executor.island wraps "tf.AssignVariableOp"(%w, %x) : (!v, tensor<f32>) -> ()
    %5 = tf_executor.island wraps "tf.AssignVariableOp"(%u, %x) : (!u, tensor<f32>) -> ()
    tf_executor.fetch
  }
  return
}

// -----
!s = tensor<!tf_type.string>
// Only the condition has an effect, so the loop counts as having any.
func.func @main(%key: !s) {
  tf_executor.graph {
    %0 = tf_executor.island wraps "tf.PrintV2"(%key) : (!s) -> ()
    %r, %1 = tf_executor.island wraps "tf.While"(%key) {cond = @cond, body = @body, is_stateless = false} : (!s) -> !s
    tf_executor.fetch
  }
  return
}
func.func private @cond(%key: !s) -> tensor<i1> {
  %more = tf_executor.graph {
    %p, %0 = tf_executor.island wraps "tf._XlaRecvAtHost"(%key) {key = "k", device_ordinal = 0} : (!s) -> tensor<i1>
    tf_executor.fetch %p : tensor<i1>
  }
  return %more : tensor<i1>
}
func.func private @body(%key: !s) -> !s {
  %same = tf_executor.graph {
    tf_executor.fetch %key : !s
  }
  return %same : !s
}

// -----
!s = tensor<!tf_type.string>
// The fetch waits for the print. In TensorFlow the receive hides it, and it is pruned.
func.func @main(%key: !s) {
  tf_executor.graph {
    %0 = tf_executor.island wraps "tf.PrintV2"(%key) : (!s) -> ()
    %p, %1 = tf_executor.island wraps "tf._XlaRecvAtHost"(%key) {key = "k", device_ordinal = 0} : (!s) -> tensor<i1>
    tf_executor.fetch
  }
  return
}

// -----
// The NoOp is all that is left of an empty branch, so the last op does not wait for the first.
func.func @empty_branch() {
  tf_executor.graph {
    %0 = tf_executor.island wraps "tf.Host"() {_parallel_execution_ids = "p0:0"} : () -> ()
    %1 = tf_executor.island wraps "tf.NoOp"() : () -> ()
    %2 = tf_executor.island wraps "tf.Device"() {_parallel_execution_ids = "p0:2"} : () -> ()
    tf_executor.fetch
  }
  return
}
