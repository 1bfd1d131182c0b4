// RUN: --canonicalize

func.func @add(%a: tensor<2xf32>, %s: tensor<2x!tf_type.string>) -> (tensor<2xf32>, tensor<2x!tf_type.string>) {
  %x = "tf.Add"(%a, %a) {device = "/device:CPU:0", _kept = 1, dropped = 2} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %y = "tf.Add"(%s, %s) : (tensor<2x!tf_type.string>, tensor<2x!tf_type.string>) -> tensor<2x!tf_type.string>
  return %x, %y : tensor<2xf32>, tensor<2x!tf_type.string>
}

// -----

func.func @products(%a: tensor<2x2xf32>, %b: tensor<3x2x2xf32>, %c: tensor<?x2x2xf32>) -> (tensor<2x2xf32>, tensor<3x2x2xf32>, tensor<?x2x2xf32>) {
  %x = "tf.BatchMatMul"(%a, %a) {adj_x = true} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = "tf.BatchMatMul"(%b, %b) : (tensor<3x2x2xf32>, tensor<3x2x2xf32>) -> tensor<3x2x2xf32>
  %z = "tf.BatchMatMul"(%c, %c) : (tensor<?x2x2xf32>, tensor<?x2x2xf32>) -> tensor<?x2x2xf32>
  return %x, %y, %z : tensor<2x2xf32>, tensor<3x2x2xf32>, tensor<?x2x2xf32>
}

// -----

func.func @no_plain_product_of_i16(%a: tensor<2x2xi16>) -> (tensor<2x2xi16>) {
  %x = "tf.BatchMatMulV2"(%a, %a) : (tensor<2x2xi16>, tensor<2x2xi16>) -> tensor<2x2xi16>
  return %x : tensor<2x2xi16>
}

// -----

func.func @bias(%a: tensor<2x3xf32>, %b: tensor<3xf32>) -> (tensor<2x3xf32>) {
  %x = "tf.BiasAddV1"(%a, %b) : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %x : tensor<2x3xf32>
}

// -----

func.func @batch_to_space(%a: tensor<4x1x1x1xf32>, %u: tensor<*xf32>, %c: tensor<2x2xi32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %x = "tf.BatchToSpace"(%a, %c) {block_size = 2} : (tensor<4x1x1x1xf32>, tensor<2x2xi32>) -> tensor<*xf32>
  %y = "tf.BatchToSpace"(%u, %c) {block_size = 2} : (tensor<*xf32>, tensor<2x2xi32>) -> tensor<*xf32>
  return %x, %y : tensor<*xf32>, tensor<*xf32>
}

// -----

func.func @concat_and_gather(%a: tensor<4x3xf32>, %i: tensor<2xi64>, %k: tensor<i32>) -> (tensor<?x?xf32>, tensor<2x3xf32>) {
  %x = "tf.Concat"(%k, %a, %a) : (tensor<i32>, tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<?x?xf32>
  %y = "tf.Gather"(%a, %i) : (tensor<4x3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  return %x, %y : tensor<?x?xf32>, tensor<2x3xf32>
}

// -----

func.func @diagonals(%d: tensor<3xf32>, %m: tensor<3x3xf32>, %k: tensor<i32>) -> (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>) {
  %x = "tf.MatrixDiag"(%d) : (tensor<3xf32>) -> tensor<3x3xf32>
  %y = "tf.MatrixSetDiag"(%m, %d) : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  %z = "tf.MatrixSetDiagV2"(%m, %d, %k) : (tensor<3x3xf32>, tensor<3xf32>, tensor<i32>) -> tensor<3x3xf32>
  return %x, %y, %z : tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>
}

// -----

func.func @more_results(%b: tensor<3x4xf32>, %s: tensor<3xf32>, %m: tensor<i32>, %t: tensor<f32>, %x: tensor<1x1x1x3xf32>) -> (tensor<?xi32>, tensor<1x1x1x3xf32>) {
  %n = "tf.NonMaxSuppressionV3"(%b, %s, %m, %t, %t) : (tensor<3x4xf32>, tensor<3xf32>, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<?xi32>
  %y, %p, %q, %u, %v = "tf.FusedBatchNorm"(%x, %s, %s, %s, %s) : (tensor<1x1x1x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<1x1x1x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
  return %n, %y : tensor<?xi32>, tensor<1x1x1x3xf32>
}

// -----

func.func @defaults_are_written_out(%a: tensor<2xf32>, %l: tensor<f32>) -> (tensor<2xf32>, tensor<2x!tf_type.f32ref>) {
  %x = "tf.QuantizeAndDequantizeV2"(%a, %l, %l) {num_bits = 4} : (tensor<2xf32>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
  %v = "tf.Variable"() {shape = #tf_type.shape<2>} : () -> tensor<2x!tf_type.f32ref>
  return %x, %v : tensor<2xf32>, tensor<2x!tf_type.f32ref>
}

// -----

func.func @table(%k: tensor<2xi32>, %d: tensor<f32>, %n: tensor<!tf_type.string>) -> (tensor<i64>, tensor<2xf32>) {
  %h = "tf.HashTable"() {key_dtype = i32, value_dtype = f32, shared_name = "t"} : () -> tensor<*x!tf_type.stringref>
  "tf.InitializeTableFromTextFile"(%h, %n) {key_index = 0, value_index = 1} : (tensor<*x!tf_type.stringref>, tensor<!tf_type.string>) -> ()
  %s = "tf.LookupTableSize"(%h) : (tensor<*x!tf_type.stringref>) -> tensor<i64>
  %x = "tf.LookupTableFind"(%h, %k, %d) : (tensor<*x!tf_type.stringref>, tensor<2xi32>, tensor<f32>) -> tensor<2xf32>
  return %s, %x : tensor<i64>, tensor<2xf32>
}
