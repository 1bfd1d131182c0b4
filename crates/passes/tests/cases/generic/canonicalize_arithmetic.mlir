// RUN: --canonicalize

func.func @negations(%a: tensor<2xf32>, %b: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %n = "tf.Neg"(%a) : (tensor<2xf32>) -> tensor<2xf32>
  %x = "tf.AddV2"(%n, %b) {device = "/device:CPU:0", _kept = 1, dropped = 2} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %y = "tf.AddV2"(%b, %n) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %z = "tf.Sub"(%b, %n) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %x, %y, %z : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// -----

func.func @square_roots(%a: tensor<2xf32>, %b: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %s = "tf.Sqrt"(%b) : (tensor<2xf32>) -> tensor<2xf32>
  %x = "tf.Div"(%a, %s) {device = "/device:CPU:0", _kept = 1, dropped = 2} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %y = "tf.TruncateDiv"(%a, %s) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %z = "tf.RealDiv"(%a, %s) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %w = "tf.Xdivy"(%a, %s) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %x, %y, %z, %w : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// -----

func.func @only_f32_divisors_are_inverted(%a: tensor<2xf32>, %b: tensor<2xf64>) -> (tensor<2xf32>, tensor<2xf64>) {
  %k = "tf.Const"() <{value = dense<4.0> : tensor<f32>}> : () -> tensor<f32>
  %x = "tf.RealDiv"(%a, %k) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %j = "tf.Const"() <{value = dense<4.0> : tensor<f64>}> : () -> tensor<f64>
  %y = "tf.RealDiv"(%b, %j) : (tensor<2xf64>, tensor<f64>) -> tensor<2xf64>
  return %x, %y : tensor<2xf32>, tensor<2xf64>
}

// -----

func.func @zero_checks(%a: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %k = "tf.Const"() <{value = dense<3.0> : tensor<f32>}> : () -> tensor<f32>
  %x = "tf.MulNoNan"(%a, %k) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %m = "tf.Const"() <{value = dense<[0.0,1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y = "tf.DivNoNan"(%a, %m) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %z = "tf.Const"() <{value = dense<0.0> : tensor<2xf32>}> : () -> tensor<2xf32>
  %w = "tf.DivNoNan"(%a, %z) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %x, %y, %w : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// -----

func.func @zero_keeps_the_shape_of_the_result(%a: tensor<2xf32>, %b: tensor<?xf32>) -> (tensor<2xf32>, tensor<?xf32>) {
  %z = "tf.Const"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %x = "tf.MulNoNan"(%a, %z) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %y = "tf.MulNoNan"(%b, %z) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
  return %x, %y : tensor<2xf32>, tensor<?xf32>
}

// -----

func.func @logarithms(%a: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>) {
  %s = "tf.Softmax"(%a) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %x = "tf.Log"(%s) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %o = "tf.Const"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  %t = "tf.AddV2"(%o, %a) : (tensor<f32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = "tf.Log"(%t) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %p = "tf.Const"() <{value = dense<1.0> : tensor<2xf32>}> : () -> tensor<2xf32>
  %u = "tf.AddV2"(%a, %p) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %z = "tf.Log"(%u) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %x, %y, %z : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>
}

// -----

func.func @comparisons(%a: tensor<2xf32>, %b: tensor<*xf32>) -> (tensor<2xi1>, tensor<*xi1>, tensor<2xi1>) {
  %l = "tf.Less"(%a, %a) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %x = "tf.LogicalNot"(%l) {device = "/device:CPU:0", _kept = 1, dropped = 2} : (tensor<2xi1>) -> tensor<2xi1>
  %e = "tf.Equal"(%b, %b) {incompatible_shape_error = false} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xi1>
  %y = "tf.LogicalNot"(%e) : (tensor<*xi1>) -> tensor<*xi1>
  %z = "tf.NotEqual"(%a, %a) {incompatible_shape_error = false} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  return %x, %y, %z : tensor<2xi1>, tensor<*xi1>, tensor<2xi1>
}

// -----

func.func @rectifiers(%a: tensor<2xf32>, %i: tensor<2xi32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xi32>) {
  %z = "tf.Const"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %x = "tf.Maximum"(%a, %z) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %k = "tf.Const"() <{value = dense<6.0> : tensor<f32>}> : () -> tensor<f32>
  %m = "tf.Minimum"(%a, %k) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %y = "tf.Relu"(%m) : (tensor<2xf32>) -> tensor<2xf32>
  %j = "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %w = "tf.Maximum"(%i, %j) {device = "/device:GPU:0"} : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
  return %x, %y, %w : tensor<2xf32>, tensor<2xf32>, tensor<2xi32>
}

// -----

func.func @a_zero_that_broadcasts_stays(%s: tensor<f32>) -> (tensor<2xf32>) {
  %z = "tf.Const"() <{value = dense<0.0> : tensor<2xf32>}> : () -> tensor<2xf32>
  %x = "tf.Maximum"(%s, %z) : (tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  return %x : tensor<2xf32>
}

// -----

func.func @no_squared_difference_of_bytes(%a: tensor<2xf32>, %b: tensor<2xi8>) -> (tensor<2xf32>, tensor<2xi8>) {
  %s = "tf.Sub"(%a, %a) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %x = "tf.Square"(%s) : (tensor<2xf32>) -> tensor<2xf32>
  %t = "tf.Sub"(%b, %b) : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  %y = "tf.Square"(%t) : (tensor<2xi8>) -> tensor<2xi8>
  return %x, %y : tensor<2xf32>, tensor<2xi8>
}

// -----

func.func @truth(%a: tensor<i1>, %b: tensor<i64>, %c: tensor<!tf_type.string>, %d: tensor<0x2xf32>, %e: tensor<3xf32>, %u: tensor<*xf32>) -> (tensor<i1>, tensor<i1>, tensor<i1>, tensor<i1>, tensor<i1>, tensor<i1>) {
  %x = "tf.ToBool"(%a) : (tensor<i1>) -> tensor<i1>
  %y = "tf.ToBool"(%b) : (tensor<i64>) -> tensor<i1>
  %z = "tf.ToBool"(%c) : (tensor<!tf_type.string>) -> tensor<i1>
  %w = "tf.ToBool"(%d) : (tensor<0x2xf32>) -> tensor<i1>
  %v = "tf.ToBool"(%e) : (tensor<3xf32>) -> tensor<i1>
  %t = "tf.ToBool"(%u) : (tensor<*xf32>) -> tensor<i1>
  return %x, %y, %z, %w, %v, %t : tensor<i1>, tensor<i1>, tensor<i1>, tensor<i1>, tensor<i1>, tensor<i1>
}
