// RUN: --tf-functional-control-flow-to-regions=allow-passthrough-args
// Error: the functions of the generator are missing.
func.func @main() {
  %0 = "tf.GeneratorDataset"() {init_func = @a, next_func = @b, finalize_func = @c, operandSegmentSizes = array<i32: 0, 0, 0>, output_shapes = [#tf_type.shape<>], output_types = [f32]} : () -> tensor<!tf_type.variant>
  return
}
