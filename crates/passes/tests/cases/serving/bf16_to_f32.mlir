// RUN: --quant-cast-bf16-ops-to-f32
func.func @f(%x: tensor<2xf32>, %y: tensor<2xbf16>, %v: tensor<!tf_type.resource>) -> (tensor<2xf32>, tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) {
  %c = "tf.Const"() {value = dense<[1.5, 2.0]> : tensor<2xbf16>} : () -> tensor<2xbf16>
  %low = "tf.Cast"(%x) : (tensor<2xf32>) -> tensor<2xbf16>
  %mul = "tf.Mul"(%low, %c) : (tensor<2xbf16>, tensor<2xbf16>) -> tensor<2xbf16>
  %sub = "tf.Sub"(%mul, %y) : (tensor<2xbf16>, tensor<2xbf16>) -> tensor<2xbf16>
  %high = "tf.Cast"(%sub) : (tensor<2xbf16>) -> tensor<2xf32>
  %less = "tf.Less"(%sub, %y) : (tensor<2xbf16>, tensor<2xbf16>) -> tensor<2xi1>
  %read = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<2xbf16>
  "tf.AssignVariableOp"(%v, %mul) : (tensor<!tf_type.resource>, tensor<2xbf16>) -> ()
  %int = "tf.Cast"(%x) : (tensor<2xf32>) -> tensor<2xi32>
  %back = "tf.Cast"(%int) : (tensor<2xi32>) -> tensor<2xf32>
  %same = "tf.Identity"(%read) : (tensor<2xbf16>) -> tensor<2xbf16>
  %odd = "tf.Custom"(%same) : (tensor<2xbf16>) -> tensor<2xbf16>
  %last = "tf.Cast"(%odd) : (tensor<2xbf16>) -> tensor<2xf32>
  return %high, %less, %back, %last : tensor<2xf32>, tensor<2xi1>, tensor<2xf32>, tensor<2xf32>
}

// -----

func.func @casts(%x: tensor<2xf32>, %i: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xf32>, tensor<2xf64>) {
  %0 = "tf.Cast"(%x) : (tensor<2xf32>) -> tensor<2xbf16>
  %1 = "tf.Cast"(%0) : (tensor<2xbf16>) -> tensor<2xi32>
  %2 = "tf.Cast"(%i) {Truncate = true} : (tensor<2xi32>) -> tensor<2xbf16>
  %3 = "tf.Cast"(%2) : (tensor<2xbf16>) -> tensor<2xf32>
  %4 = "tf.Cast"(%x) : (tensor<2xf32>) -> tensor<2xf16>
  %5 = "tf.Cast"(%4) : (tensor<2xf16>) -> tensor<2xf64>
  return %1, %3, %5 : tensor<2xi32>, tensor<2xf32>, tensor<2xf64>
}

// -----

func.func @calls(%x: tensor<2xbf16>) -> (tensor<2xbf16>, tensor<2xi16>) {
  %0 = "tf.PartitionedCall"(%x) {f = @negate} : (tensor<2xbf16>) -> tensor<2xbf16>
  %1 = "tf.Bitcast"(%0) : (tensor<2xbf16>) -> tensor<2xi16>
  return %0, %1 : tensor<2xbf16>, tensor<2xi16>
}
func.func private @negate(%x: tensor<2xbf16>) -> tensor<2xbf16> {
  %0 = "tf.Neg"(%x) : (tensor<2xbf16>) -> tensor<2xbf16>
  return %0 : tensor<2xbf16>
}
