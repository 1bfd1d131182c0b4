// RUN: --tf-data-optimization

func.func @f(%d: tensor<!tf_type.variant>, %n: tensor<i64>, %drop: tensor<i1>, %calls: tensor<i32>, %k: tensor<f32>) -> tensor<!tf_type.variant> {
  %m = "tf.MapDataset"(%d, %k) {f = @scale, output_shapes = [#tf_type.shape<>], output_types = [f32], preserve_cardinality = true} : (tensor<!tf_type.variant>, tensor<f32>) -> tensor<!tf_type.variant>
  %b = "tf.BatchDatasetV2"(%m, %n, %drop) {output_shapes = [#tf_type.shape<?>], output_types = [f32]} : (tensor<!tf_type.variant>, tensor<i64>, tensor<i1>) -> tensor<!tf_type.variant>
  %p = "tf.ParallelMapDataset"(%b, %k, %calls) {f = @scale, output_shapes = [#tf_type.shape<?>], output_types = [f32]} : (tensor<!tf_type.variant>, tensor<f32>, tensor<i32>) -> tensor<!tf_type.variant>
  %c = "tf.BatchDatasetV2"(%p, %n, %drop) {output_shapes = [#tf_type.shape<?x?>], output_types = [f32]} : (tensor<!tf_type.variant>, tensor<i64>, tensor<i1>) -> tensor<!tf_type.variant>
  return %c : tensor<!tf_type.variant>
}

func.func private @scale(%x: tensor<*xf32>, %k: tensor<f32>) -> tensor<*xf32> {
  %y = "tf.Mul"(%x, %k) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
