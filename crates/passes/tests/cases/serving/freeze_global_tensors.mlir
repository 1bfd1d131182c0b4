// RUN: --tf-saved-model-freeze-global-tensors
!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "ignored", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  func.func @f(%p: tensor<i1> {tf_saved_model.index_path = [0]}, %v: !var {tf_saved_model.bound_input = @v}, %i: !var {tf_saved_model.bound_input = @ignored}) -> (tensor<f32> {tf_saved_model.index_path = [0]}) attributes {tf_saved_model.exported_names = ["f"]} {
    %x = call @get(%v) : (!var) -> tensor<f32>
    return %x : tensor<f32>
  }
  func.func @g(%v: !var {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["g"]} {
    %x = call @get(%v) : (!var) -> tensor<f32>
    return
  }
  func.func private @get(%v: !var) -> tensor<f32> {
    %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    return %x : tensor<f32>
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "w", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  func.func @f(%v: !var {tf_saved_model.bound_input = @v}, %w: !var {tf_saved_model.bound_input = @w}) attributes {tf_saved_model.exported_names = ["f"]} {
    %x = call @get(%v) : (!var) -> tensor<f32>
    %y = call @get(%w) : (!var) -> tensor<f32>
    return
  }
  func.func private @get(%v: !var) -> tensor<f32> {
    %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    return %x : tensor<f32>
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  func.func @f(%v: !var {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["f"]} {
    %alias = "tf.Identity"(%v) : (!var) -> !var
    %x = "tf.ReadVariableOp"(%alias) : (!var) -> tensor<f32>
    return
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  func.func @f(%p: tensor<i1> {tf_saved_model.index_path = [0]}, %v: !var {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["f"]} {
    %x = "tf.If"(%p, %v) {then_branch = @get, else_branch = @get, is_stateless = false} : (tensor<i1>, !var) -> tensor<f32>
    return
  }
  func.func private @get(%v: !var) -> tensor<f32> {
    %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    return %x : tensor<f32>
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  func.func @f(%v: !var {tf_saved_model.bound_input = @v}) -> (tensor<*xf32> {tf_saved_model.index_path = [0]}) attributes {tf_saved_model.exported_names = ["f"]} {
    %x = "tf.ReadVariableOp"(%v) : (!var) -> tensor<*xf32>
    %y = "tf.Abs"(%x) : (tensor<*xf32>) -> tensor<*xf32>
    return %y : tensor<*xf32>
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>, tf_saved_model.exported_names = ["v"]} : () -> ()
  func.func @f(%p: tensor<i1> {tf_saved_model.index_path = [0]}, %v: !var {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["f"]} {
    %0:2 = "tf.WhileRegion"(%v, %p) ({
    ^bb0(%a: !var, %b: tensor<i1>):
      "tf.Yield"(%b) : (tensor<i1>) -> ()
    }, {
    ^bb0(%a: !var, %b: tensor<i1>):
      %x = "tf.ReadVariableOp"(%a) : (!var) -> tensor<f32>
      "tf.Yield"(%a, %b) : (!var, tensor<i1>) -> ()
    }) {is_stateless = false} : (!var, tensor<i1>) -> (!var, tensor<i1>)
    %y = "tf.ReadVariableOp"(%0#0) : (!var) -> tensor<f32>
    return
  }
}

// -----

!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
  func.func @f(%v: !var {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["f"]} { return }
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<2.0> : tensor<f32>, is_mutable} : () -> ()
}
