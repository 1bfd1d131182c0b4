// RUN: --inline --infer-shapes --canonicalize --cse
func.func @sizes_are_followed(%x: tensor<6x4xf32>, %zero: tensor<f32>) -> tensor<?xf32> {
  %rows = stablehlo.get_dimension_size %x, dim = 0 : (tensor<6x4xf32>) -> tensor<i32>
  %twice = stablehlo.add %rows, %rows : tensor<i32>
  %first = stablehlo.reshape %twice : (tensor<i32>) -> tensor<1xi32>
  %second = stablehlo.constant dense<2> : tensor<1xi32>
  %shape = stablehlo.concatenate %first, %second, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %y = stablehlo.dynamic_reshape %x, %shape : (tensor<6x4xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  %z = call @negate(%y) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %last = stablehlo.while(%state = %z) : tensor<?x?xf32>
  cond {
    %no = stablehlo.constant dense<false> : tensor<i1>
    stablehlo.return %no : tensor<i1>
  } do {
    %next = stablehlo.tanh %state : tensor<?x?xf32>
    stablehlo.return %next : tensor<?x?xf32>
  }
  %sums = stablehlo.reduce(%last init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<?x?xf32>, tensor<f32>) -> tensor<?xf32>
  return %sums : tensor<?xf32>
}
func.func private @negate(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = stablehlo.negate %x : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
// -----
func.func @known_branch_and_effects(%x: tensor<f32>) -> tensor<f32> {
  stablehlo.custom_call @unused(%x) : (tensor<f32>) -> ()
  stablehlo.custom_call @log(%x) {has_side_effect = true} : (tensor<f32>) -> ()
  %index = stablehlo.constant dense<-1> : tensor<i32>
  %y = "stablehlo.case"(%index) ({
    stablehlo.return %x : tensor<f32>
  }, {
    %kept = stablehlo.composite "my.same" %x {decomposition = @same} : (tensor<f32>) -> tensor<f32>
    stablehlo.return %kept : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return %y : tensor<f32>
}
func.func private @same(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}
