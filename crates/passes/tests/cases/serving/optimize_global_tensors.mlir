// RUN: --tf-saved-model-optimize-global-tensors
!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "read", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "written", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "ignored", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "forwarded", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "idle", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable, tf_saved_model.exported_names = ["idle"]} : () -> ()
  func.func @f(%r: !var {tf_saved_model.bound_input = @read}, %w: !var {tf_saved_model.bound_input = @written}, %i: !var {tf_saved_model.bound_input = @ignored}, %f: !var {tf_saved_model.bound_input = @forwarded}, %idle: !var {tf_saved_model.bound_input = @idle}) attributes {tf_saved_model.exported_names = ["f"]} {
    %x = "tf.ReadVariableOp"(%r) : (!var) -> tensor<f32>
    %y = "tf.ReadVariableOp"(%w) : (!var) -> tensor<f32>
    %alias = "tf.Identity"(%f) : (!var) -> !var
    %z = "tf.ReadVariableOp"(%alias) : (!var) -> tensor<f32>
    return
  }
  func.func @g(%w: !var {tf_saved_model.bound_input = @written}) attributes {tf_saved_model.exported_names = ["g"]} {
    %x = "tf.ReadVariableOp"(%w) : (!var) -> tensor<f32>
    "tf.AssignVariableOp"(%w, %x) : (!var, tensor<f32>) -> ()
    return
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "a", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "b", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "c", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "d", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "e", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "g", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "h", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  func.func @f(%p: tensor<i1> {tf_saved_model.index_path = [0]}, %a: !var {tf_saved_model.bound_input = @a}, %b: !var {tf_saved_model.bound_input = @b}, %c: !var {tf_saved_model.bound_input = @c}, %d: !var {tf_saved_model.bound_input = @d}, %e: !var {tf_saved_model.bound_input = @e}, %g: !var {tf_saved_model.bound_input = @g}, %h: !var {tf_saved_model.bound_input = @h}) attributes {tf_saved_model.exported_names = ["f"]} {
    "tf.If"(%p, %a, %b) {then_branch = @writes_second, else_branch = @reads, is_stateless = false} : (tensor<i1>, !var, !var) -> ()
    "tf.IfRegion"(%p) ({
      %x = "tf.ReadVariableOp"(%c) : (!var) -> tensor<f32>
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    %0 = "tf.While"(%d) {cond = @cond, body = @body, is_stateless = false} : (!var) -> !var
    tf_executor.graph {
      %x, %done = tf_executor.island wraps "tf.ReadVariableOp"(%e) : (!var) -> tensor<f32>
      tf_executor.fetch
    }
    %1 = "tf.WhileRegion"(%g) ({
    ^bb0(%v: !var):
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, {
    ^bb0(%v: !var):
      "tf.Yield"(%v) : (!var) -> ()
    }) {is_stateless = false} : (!var) -> !var
    %2 = "tf.VariableShape"(%h) : (!var) -> tensor<0xi32>
    return
  }
  func.func private @writes_second(%a: !var, %b: !var) {
    %x = "tf.ReadVariableOp"(%a) : (!var) -> tensor<f32>
    "tf.AssignVariableOp"(%b, %x) : (!var, tensor<f32>) -> ()
    return
  }
  func.func private @reads(%a: !var, %b: !var) {
    %x = "tf.ReadVariableOp"(%b) : (!var) -> tensor<f32>
    return
  }
  func.func private @cond(%v: !var) -> tensor<f32> {
    %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    return %x : tensor<f32>
  }
  func.func private @body(%v: !var) -> !var {
    return %v : !var
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
// What a call gives back may be the variable.
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  func.func @f(%x: tensor<f32> {tf_saved_model.index_path = [0]}, %v: !var {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["f"]} {
    %alias = call @same(%v) : (!var) -> !var
    "tf.AssignVariableOp"(%alias, %x) : (!var, tensor<f32>) -> ()
    return
  }
  func.func private @same(%v: !var) -> !var {
    return %v : !var
  }
}
