// RUN: --tf-decompose-optionals

func.func @f(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %o = "tf.OptionalFromValue"(%x) : (tensor<f32>) -> tensor<!tf_type.variant<tensor<f32>>>
  %r = "tf.If"(%p, %o) {then_branch = @some, else_branch = @none, is_stateless = false} : (tensor<i1>, tensor<!tf_type.variant<tensor<f32>>>) -> tensor<!tf_type.variant<tensor<f32>>>
  %y = "tf.OptionalGetValue"(%r) : (tensor<!tf_type.variant<tensor<f32>>>) -> tensor<f32>
  return %y : tensor<f32>
}

func.func private @some(%o: tensor<!tf_type.variant<tensor<f32>>>) -> tensor<!tf_type.variant<tensor<f32>>> {
  return %o : tensor<!tf_type.variant<tensor<f32>>>
}

func.func private @none(%o: tensor<!tf_type.variant<tensor<f32>>>) -> tensor<!tf_type.variant<tensor<f32>>> {
  %n = "tf.OptionalNone"() : () -> tensor<!tf_type.variant<tensor<f32>>>
  return %n : tensor<!tf_type.variant<tensor<f32>>>
}

// -----

func.func @f(%x: tensor<f32>) -> tensor<i1> {
  %o = "tf.OptionalFromValue"(%x) : (tensor<f32>) -> tensor<!tf_type.variant<tensor<f32>>>
  %h = "tf.OptionalHasValue"(%o) : (tensor<!tf_type.variant<tensor<f32>>>) -> tensor<i1>
  return %h : tensor<i1>
}
