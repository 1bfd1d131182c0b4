// RUN: --tf-functional-control-flow-to-cfg

func.func @f(%x: tensor<i32>, %p: tensor<2xf32>) -> (tensor<*xi32>, tensor<i32>) {
  %a = "tf.While"(%x) {cond = @test, body = @step, is_stateless = true} : (tensor<i32>) -> tensor<*xi32>
  %b = "tf.If"(%p, %a) {then_branch = @step, else_branch = @test, is_stateless = true} : (tensor<2xf32>, tensor<*xi32>) -> tensor<i32>
  return %a, %b : tensor<*xi32>, tensor<i32>
}

func.func private @test(%x: tensor<*xi32>) -> tensor<*xi32> {
  return %x : tensor<*xi32>
}

func.func private @step(%x: tensor<i32>) -> tensor<i32> {
  return %x : tensor<i32>
}
