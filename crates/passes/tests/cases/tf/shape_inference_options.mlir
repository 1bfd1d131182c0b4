// RUN: --tf-shape-inference=input-arg-shapes=8,?:3

module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%x: tensor<*xf32>, %y: tensor<?xf32>) -> tensor<*xf32> {
    %0 = "tf.AddV2"(%x, %y) : (tensor<*xf32>, tensor<?xf32>) -> tensor<*xf32>
    return %0 : tensor<*xf32>
  }
}

// -----
// There is no shape for the third argument.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%x: tensor<*xf32>, %y: tensor<*xf32>, %z: tensor<*xf32>) {
    return
  }
}
