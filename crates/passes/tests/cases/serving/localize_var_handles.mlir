// RUN: --tf-localize-var-handles
!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  func.func @f(%p: tensor<i1> {tf_saved_model.index_path = [0]}, %v: !var {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["f"]} {
    %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    "tf.AssignAddVariableOp"(%v, %x) : (!var, tensor<f32>) -> ()
    %alias = "tf.Identity"(%v) : (!var) -> !var
    %y = "tf.ReadVariableOp"(%alias) : (!var) -> tensor<f32>
    %local = "tf.VarHandleOp"() {container = "c", shared_name = "w", device = "/CPU:0", debug_name = "w"} : () -> !var
    %z = "tf.ReadVariableOp"(%local) : (!var) -> tensor<f32>
    "tf.PartitionedCall"(%local) {f = @called} : (!var) -> ()
    "tf.If"(%p, %local) {then_branch = @branch, else_branch = @branch, is_stateless = false} : (tensor<i1>, !var) -> ()
    %back = call @same(%v) : (!var) -> !var
    %w = "tf.ReadVariableOp"(%back) : (!var) -> tensor<f32>
    %cast = "tf.Cast"(%v) : (!var) -> !var
    %u = "tf.ReadVariableOp"(%cast) : (!var) -> tensor<f32>
    %both:2 = "tf.IdentityN"(%v, %local) : (!var, !var) -> (!var, !var)
    %t = "tf.ReadVariableOp"(%both#1) : (!var) -> tensor<f32>
    "tf.BatchFunction"(%x, %v) {f = @batched, operandSegmentSizes = array<i32: 1, 1>, batch_timeout_micros = 1, max_batch_size = 8, num_batch_threads = 2} : (tensor<f32>, !var) -> ()
    return
  }
  func.func private @called(%v: !var) {
    %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    return
  }
  func.func private @branch(%v: !var) {
    %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    return
  }
  func.func private @batched(%in: tensor<f32>, %v: !var) {
    %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    return
  }
  func.func private @same(%v: !var) -> !var {
    return %v : !var
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
// The callee also gets a handle that nothing is known of.
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  func.func @f(%other: !var {tf_saved_model.index_path = [0]}, %v: !var {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["f"]} {
    call @get(%v) : (!var) -> ()
    call @get(%other) : (!var) -> ()
    return
  }
  func.func private @get(%v: !var) {
    %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    return
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
func.func @not_a_saved_model() {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !var
  %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
  tf_executor.graph {
    %y, %done = tf_executor.island wraps "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    tf_executor.fetch
  }
  return
}
