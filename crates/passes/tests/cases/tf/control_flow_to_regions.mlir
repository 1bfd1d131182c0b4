// RUN: --tf-functional-control-flow-to-regions
func.func @attributes(%p: tensor<1xi1>, %i: tensor<i32>, %x: tensor<4xf32>) -> tensor<*xf32> {
  %0 = "tf.If"(%p, %x) {then_branch = @f, else_branch = @f, _u, other, device = "d", _then_func_name = "old", is_stateless = true} : (tensor<1xi1>, tensor<4xf32>) -> tensor<*xf32>
  %1 = "tf.Case"(%i, %0) {branches = [@f, @f, @f], _u, other, device = "d", is_stateless = false} : (tensor<i32>, tensor<*xf32>) -> tensor<*xf32>
  %2 = "tf.While"(%x) {cond = @cond, body = @f, parallel_iterations = 3, shape_invariant, _u, other, is_stateless = false} : (tensor<4xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}
func.func private @f(%x: tensor<*xf32>) -> tensor<*xf32>
func.func private @cond(%x: tensor<4xf32>) -> tensor<*xi1>

// -----

func.func @generator(%x: tensor<f32>, %y: tensor<4xf32>) {
  %0 = "tf.GeneratorDataset"(%x, %y) {init_func = @init, next_func = @next, finalize_func = @init, operandSegmentSizes = array<i32: 1, 1, 0>, output_shapes = [#tf_type.shape<>], output_types = [f32], _u, other} : (tensor<f32>, tensor<4xf32>) -> tensor<!tf_type.variant>
  return
}
func.func private @init(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}
func.func private @next(%x: tensor<f32>, %y: tensor<*xf32>) -> tensor<f32> {
  return %x : tensor<f32>
}

// -----

func.func @generator_of_declarations(%x: tensor<f32>) {
  %0 = "tf.GeneratorDataset"(%x) {init_func = @f, next_func = @f, finalize_func = @f, operandSegmentSizes = array<i32: 1, 0, 0>, output_shapes = [#tf_type.shape<>], output_types = [f32]} : (tensor<f32>) -> tensor<!tf_type.variant>
  return
}
func.func private @f(%x: tensor<f32>) -> tensor<f32>

// -----

func.func @generator_without_functions(%x: tensor<f32>) {
  %0 = "tf.GeneratorDataset"(%x) {init_func = @f, next_func = @f, finalize_func = @f, operandSegmentSizes = array<i32: 1, 0, 0>, output_shapes = [#tf_type.shape<>], output_types = [f32]} : (tensor<f32>) -> tensor<!tf_type.variant>
  return
}
