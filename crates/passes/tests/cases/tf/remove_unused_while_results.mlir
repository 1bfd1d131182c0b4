// RUN: --tf-remove-unused-while-results
// Values that are passed on, computed in one step, in two, from outside, or from another value.
func.func @f(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<f32>, %d: tensor<f32>, %e: tensor<f32>, %p: tensor<i1>) {
  %0, %1, %2, %3, %4 = "tf.WhileRegion"(%a, %b, %c, %d, %e) ({
  ^bb0(%c0: tensor<f32>, %c1: tensor<f32>, %c2: tensor<f32>, %c3: tensor<f32>, %c4: tensor<f32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<f32>, %b1: tensor<f32>, %b2: tensor<f32>, %b3: tensor<f32>, %b4: tensor<f32>):
    %n = "tf.Neg"(%b1) : (tensor<f32>) -> tensor<f32>
    %s = "tf.Sin"(%b2) : (tensor<f32>) -> tensor<f32>
    %t = "tf.Cos"(%s) : (tensor<f32>) -> tensor<f32>
    %u = "tf.Exp"(%a) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%b0, %n, %t, %a, %u) : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> ()
  }) {is_stateless = true, _k = 1} : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  return
}

// -----

// A value that feeds another one.
func.func @f(%a: tensor<f32>, %b: tensor<f32>, %p: tensor<i1>) {
  %0, %1 = "tf.WhileRegion"(%a, %b) ({
  ^bb0(%c0: tensor<f32>, %c1: tensor<f32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<f32>, %b1: tensor<f32>):
    %n = "tf.Neg"(%b0) : (tensor<f32>) -> tensor<f32>
    %s = "tf.AddV2"(%b0, %b1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.Yield"(%n, %s) : (tensor<f32>, tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  %2, %3 = "tf.WhileRegion"(%a, %b) ({
  ^bb0(%c0: tensor<f32>, %c1: tensor<f32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<f32>, %b1: tensor<f32>):
    %s = "tf.AddV2"(%b0, %b1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %n = "tf.Neg"(%b1) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%s, %n) : (tensor<f32>, tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return
}

// -----

// Values that swap places, one yielded twice, and an op with a spare result.
func.func @f(%a: tensor<f32>, %p: tensor<i1>) {
  %0, %1, %2, %3, %4 = "tf.WhileRegion"(%a, %a, %a, %a, %a) ({
  ^bb0(%c0: tensor<f32>, %c1: tensor<f32>, %c2: tensor<f32>, %c3: tensor<f32>, %c4: tensor<f32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<f32>, %b1: tensor<f32>, %b2: tensor<f32>, %b3: tensor<f32>, %b4: tensor<f32>):
    %n = "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
    %x, %y = "tf.IdentityN"(%b4, %b4) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
    "tf.Yield"(%b1, %b0, %n, %n, %x) : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  return
}

// -----

// Reads and random numbers.
func.func @f(%a: tensor<f32>, %v: tensor<!tf_type.resource<tensor<f32>>>, %s: tensor<0xi32>, %p: tensor<i1>) {
  %0, %1, %2 = "tf.WhileRegion"(%a, %a, %a) ({
  ^bb0(%c0: tensor<f32>, %c1: tensor<f32>, %c2: tensor<f32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<f32>, %b1: tensor<f32>, %b2: tensor<f32>):
    %r = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %n = "tf.RandomUniform"(%s) : (tensor<0xi32>) -> tensor<f32>
    %m = "tf.Mystery"() : () -> tensor<f32>
    "tf.Yield"(%r, %n, %m) : (tensor<f32>, tensor<f32>, tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>)
  return
}

// -----

// A condition that hands on its arguments.
func.func @f(%a: tensor<f32>, %p: tensor<i1>) {
  %0 = "tf.WhileRegion"(%a) ({
  ^bb0(%c0: tensor<f32>):
    "tf.Yield"(%p, %c0) : (tensor<i1>, tensor<f32>) -> ()
  }, {
  ^bb0(%b0: tensor<f32>):
    %n = "tf.Neg"(%b0) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%n) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<f32>) -> tensor<f32>
  return
}
