// RUN: --shlo-simplify
func.func @chain_of_constants() -> (tensor<2xf32>, tensor<i4>) {
  %steps = stablehlo.iota dim = 0 : tensor<6xf32>
  %rows = stablehlo.reshape %steps : (tensor<6xf32>) -> tensor<2x3xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%rows init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  %five = stablehlo.constant dense<5> : tensor<i4>
  %wraps = stablehlo.add %five, %five : tensor<i4>
  return %sums, %wraps : tensor<2xf32>, tensor<i4>
}
// -----
func.func @what_would_grow_or_is_drawn_stays() -> (tensor<4096xi32>, tensor<4096xi32>, tensor<2xi32>) {
  %steps = stablehlo.iota dim = 0 : tensor<4096xi32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %ones = stablehlo.broadcast_in_dim %one, dims = [] : (tensor<i32>) -> tensor<4096xi32>
  %nine = stablehlo.constant dense<9> : tensor<i32>
  %shape = stablehlo.constant dense<2> : tensor<1xi64>
  %drawn = stablehlo.rng %one, %nine, %shape, distribution = UNIFORM : (tensor<i32>, tensor<i32>, tensor<1xi64>) -> tensor<2xi32>
  return %steps, %ones, %drawn : tensor<4096xi32>, tensor<4096xi32>, tensor<2xi32>
}
// -----
func.func @divisors(%x: tensor<2xf16>, %n: tensor<2xi32>) -> (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xi32>) {
  %plain = mhlo.constant dense<[4.0, -0.125]> : tensor<2xf16>
  %a = mhlo.divide %x, %plain : tensor<2xf16>
  %overflows = stablehlo.constant dense<[4.0, 1.0e-6]> : tensor<2xf16>
  %b = stablehlo.divide %x, %overflows : tensor<2xf16>
  %underflows = stablehlo.constant dense<60000.0> : tensor<2xf16>
  %c = stablehlo.divide %x, %underflows : tensor<2xf16>
  %whole = stablehlo.constant dense<4> : tensor<2xi32>
  %d = stablehlo.divide %n, %whole : tensor<2xi32>
  return %a, %b, %c, %d : tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xi32>
}
// -----
func.func @only_the_last_transpose_does_anything(%x: tensor<2x2xf32>, %other: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %a = stablehlo.convert %x : tensor<2x2xf32>
  %b = stablehlo.slice %a [0:2, 0:2] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %c = stablehlo.broadcast_in_dim %b, dims = [0, 1] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %no = stablehlo.constant dense<false> : tensor<i1>
  %d = stablehlo.select %no, %other, %c : tensor<i1>, tensor<2x2xf32>
  %pair = stablehlo.tuple %other, %d : tuple<tensor<2x2xf32>, tensor<2x2xf32>>
  %e = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<2x2xf32>, tensor<2x2xf32>>) -> tensor<2x2xf32>
  %f = stablehlo.transpose %e, dims = [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %f : tensor<2x2xf32>
}
