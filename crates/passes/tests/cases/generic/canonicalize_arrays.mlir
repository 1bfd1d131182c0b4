// RUN: --canonicalize

func.func @bitcasts(%a: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xui32>) {
  %u = "tf.Bitcast"(%a) : (tensor<2xf32>) -> tensor<2xi32>
  %x = "tf.Bitcast"(%u) : (tensor<2xi32>) -> tensor<2xf32>
  %y = "tf.Bitcast"(%u) {device = "/device:CPU:0", _kept = 1, dropped = 2} : (tensor<2xi32>) -> tensor<2xui32>
  return %x, %y : tensor<2xf32>, tensor<2xui32>
}

// -----

func.func @reshapes(%a: tensor<?x?xf32>, %s: tensor<?xi32>, %t: tensor<2xi32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %r = "tf.Reshape"(%a, %s) : (tensor<?x?xf32>, tensor<?xi32>) -> tensor<*xf32>
  %x = "tf.Reshape"(%r, %t) {device = "/device:CPU:0", _kept = 1, dropped = 2} : (tensor<*xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  %h = "tf.Shape"(%a) : (tensor<?x?xf32>) -> tensor<2xi32>
  %y = "tf.Reshape"(%a, %h) : (tensor<?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %x, %y : tensor<?x?xf32>, tensor<?x?xf32>
}

// -----

func.func @pack_of_one(%a: tensor<2x3xf32>, %d: tensor<?xf32>) -> (tensor<2x3x1xf32>, tensor<1x?xf32>) {
  %x = "tf.Pack"(%a) {axis = -1} : (tensor<2x3xf32>) -> tensor<2x3x1xf32>
  %y = "tf.Pack"(%d) : (tensor<?xf32>) -> tensor<1x?xf32>
  return %x, %y : tensor<2x3x1xf32>, tensor<1x?xf32>
}

// -----

func.func @known_shapes(%a: tensor<2x3xf32>, %b: tensor<?xf32>, %c: tensor<*xf32>) -> (tensor<2xi32>, tensor<1xi32>, tensor<?xi32>, tensor<1xi64>) {
  %x, %y, %z = "tf.ShapeN"(%a, %b, %c) : (tensor<2x3xf32>, tensor<?xf32>, tensor<*xf32>) -> (tensor<2xi32>, tensor<1xi32>, tensor<?xi32>)
  %w = "tf.ShapeN"(%b) : (tensor<?xf32>) -> tensor<1xi64>
  return %x, %y, %z, %w : tensor<2xi32>, tensor<1xi32>, tensor<?xi32>, tensor<1xi64>
}

// -----

func.func @read_through_cast(%r: tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<f32>, tensor<f32>) {
  %c = "tf.Cast"(%r) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<*x!tf_type.resource>
  %x = "tf.ReadVariableOp"(%c) {device = "/device:CPU:0", _kept = 1, dropped = 2} : (tensor<*x!tf_type.resource>) -> tensor<f32>
  %y = "tf.ReadVariableOp"(%c) : (tensor<*x!tf_type.resource>) -> tensor<f32>
  return %x, %y : tensor<f32>, tensor<f32>
}

// -----

func.func @cast_that_is_written_stays(%r: tensor<!tf_type.resource<tensor<f32>>>) -> () {
  %c = "tf.Cast"(%r) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<*x!tf_type.resource>
  %x = "tf.ReadVariableOp"(%c) : (tensor<*x!tf_type.resource>) -> tensor<f32>
  "tf.AssignVariableOp"(%c, %x) : (tensor<*x!tf_type.resource>, tensor<f32>) -> ()
  return
}

// -----

func.func @list_that_is_only_indexed(%t: tensor<?x2xf32>, %e: tensor<1xi32>, %i: tensor<i32>) -> (tensor<2xf32>) {
  %l = "tf.TensorListFromTensor"(%t, %e) : (tensor<?x2xf32>, tensor<1xi32>) -> tensor<!tf_type.variant>
  %x = "tf.TensorListGetItem"(%l, %i, %e) : (tensor<!tf_type.variant>, tensor<i32>, tensor<1xi32>) -> tensor<2xf32>
  return %x : tensor<2xf32>
}

// -----

func.func @tile_for_a_broadcast(%a: tensor<1x3xf32>, %b: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>) {
  %k = "tf.Const"() <{value = dense<[2,1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %t = "tf.Tile"(%a, %k) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %x = "tf.Mul"(%t, %b) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %y = "tf.Sub"(%t, %t) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %z = "tf.Sub"(%t, %a) : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  return %x, %y, %z : tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>
}

// -----

func.func @unary_before_unpack(%a: tensor<2x3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %x, %y = "tf.Unpack"(%a) {device = "/device:CPU:0", _kept = 1, dropped = 2} : (tensor<2x3xf32>) -> (tensor<3xf32>, tensor<3xf32>)
  %p = "tf.Neg"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  %q = "tf.Neg"(%y) : (tensor<3xf32>) -> tensor<3xf32>
  return %p, %q : tensor<3xf32>, tensor<3xf32>
}

// -----

func.func @unary_after_concat(%a: tensor<2xf32>, %b: tensor<2xf32>, %k: tensor<i32>) -> (tensor<4xf32>) {
  %x = "tf.Log1p"(%a) : (tensor<2xf32>) -> tensor<2xf32>
  %y = "tf.Log1p"(%b) : (tensor<2xf32>) -> tensor<2xf32>
  %z = "tf.ConcatV2"(%x, %y, %k) {device = "/device:CPU:0", _kept = 1, dropped = 2} : (tensor<2xf32>, tensor<2xf32>, tensor<i32>) -> tensor<4xf32>
  return %z : tensor<4xf32>
}

// -----

func.func @binary_after_concat(%a: tensor<2x1xf32>, %b: tensor<2x1xf32>, %s: tensor<f32>, %t: tensor<f32>) -> (tensor<2x2xf32>) {
  %k = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %x = "tf.Sub"(%s, %a) : (tensor<f32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  %y = "tf.Sub"(%t, %b) : (tensor<f32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  %z = "tf.ConcatV2"(%x, %y, %k) : (tensor<2x1xf32>, tensor<2x1xf32>, tensor<i32>) -> tensor<2x2xf32>
  return %z : tensor<2x2xf32>
}

// -----

func.func @bare_column_gets_a_one_of_its_type(%a: tensor<2x1xf16>, %b: tensor<2x1xf16>, %s: tensor<f16>) -> (tensor<2x3xf16>) {
  %k = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %x = "tf.Mul"(%a, %s) : (tensor<2x1xf16>, tensor<f16>) -> tensor<2x1xf16>
  %z = "tf.ConcatV2"(%x, %b, %x, %k) : (tensor<2x1xf16>, tensor<2x1xf16>, tensor<2x1xf16>, tensor<i32>) -> tensor<2x3xf16>
  return %z : tensor<2x3xf16>
}

// -----

func.func @bare_column_is_not_negated(%a: tensor<2x1xf32>, %b: tensor<2x1xf32>, %s: tensor<f32>) -> (tensor<2x3xf32>) {
  %k = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %x = "tf.Sub"(%s, %a) : (tensor<f32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  %z = "tf.ConcatV2"(%x, %x, %b, %k) : (tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<i32>) -> tensor<2x3xf32>
  return %z : tensor<2x3xf32>
}
