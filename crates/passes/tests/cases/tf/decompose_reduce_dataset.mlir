// RUN: --tf-decompose-reduce-dataset
func.func @compiled_reduction(%d: tensor<!tf_type.variant>, %s: tensor<f32>, %a: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32> {
  %0 = "tf.ReduceDataset"(%d, %s, %a) {Targuments = [!tf_type.resource], Tstate = [f32], f = @step, output_shapes = [#tf_type.shape<>], output_types = [f32], _xla_compile_device_type = "TPU", _replication_info = "c", _u, other} : (tensor<!tf_type.variant>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @step(%s: tensor<f32>, %x: tensor<*xf32>, %y: tensor<?x2xi32>, %a: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32> {
  return %s : tensor<f32>
}

// -----

func.func @other_device(%d: tensor<!tf_type.variant>, %s: tensor<f32>) -> tensor<f32> {
  %0 = "tf.ReduceDataset"(%d, %s) {Targuments = [], Tstate = [f32], f = @step, output_shapes = [#tf_type.shape<>], output_types = [f32], _xla_compile_device_type = "CPU", device = "d"} : (tensor<!tf_type.variant>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @step(%s: tensor<f32>, %x: tensor<4xf32>) -> tensor<f32> {
  return %s : tensor<f32>
}

// -----

func.func @not_compiled(%d: tensor<!tf_type.variant>, %s: tensor<f32>) -> tensor<f32> {
  %0 = "tf.ReduceDataset"(%d, %s) {Targuments = [], Tstate = [f32], f = @step, output_shapes = [#tf_type.shape<>], output_types = [f32], _tpu_replicate = "c"} : (tensor<!tf_type.variant>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @step(%s: tensor<f32>, %x: tensor<4xf32>) -> tensor<f32> {
  return %s : tensor<f32>
}

// -----
// Error: the function does not take the state.
func.func @main(%data: tensor<!tf_type.variant>, %x: tensor<f32>) {
  %0 = "tf.ReduceDataset"(%data, %x) {f = @f, Targuments = [], Tstate = [f32], output_shapes = [#tf_type.shape<>], output_types = [f32], _xla_compile_device_type = "TPU"} : (tensor<!tf_type.variant>, tensor<f32>) -> tensor<f32>
  return
}
func.func private @f() -> tensor<f32> {
  %0 = "tf.A"() : () -> tensor<f32>
  return %0 : tensor<f32>
}
