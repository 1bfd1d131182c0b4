// RUN: --tf-xla-call-module-serialization --tf-shape-inference=enable-stablehlo-propagation=true --tf-xla-call-module-deserialization

// A symbolic size is computed with, and passed to a function. The second op knows too little.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%x: tensor<5x4xf32>, %open: tensor<?x4xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
    %0 = "tf.XlaCallModule"(%x) {Sout = [#tf_type.shape<*>], module = "", platforms = ["CPU"], version = 9 : i64, _entry_function = @entry, _stablehlo_module_attrs = {jax.uses_shape_polymorphism = true}, _stablehlo_version = "1.0.0"} : (tensor<5x4xf32>) -> tensor<*xf32>
    %1 = "tf.XlaCallModule"(%open) {Sout = [#tf_type.shape<*>], module = "", platforms = ["CPU"], version = 9 : i64, _entry_function = @entry, _stablehlo_module_attrs = {jax.uses_shape_polymorphism = true}, _stablehlo_version = "1.0.0"} : (tensor<?x4xf32>) -> tensor<*xf32>
    return %0, %1 : tensor<*xf32>, tensor<*xf32>
  }
  func.func private @entry(%x: tensor<?x4xf32>) -> tensor<?xf32> attributes {_from_xla_call_module} {
    %b = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x4xf32>) -> tensor<i32>
    %0 = call @flatten(%b, %x) : (tensor<i32>, tensor<?x4xf32>) -> tensor<?xf32>
    return %0 : tensor<?xf32>
  }
  func.func private @flatten(%b: tensor<i32>, %x: tensor<?x4xf32>) -> tensor<?xf32> attributes {_from_xla_call_module} {
    %four = stablehlo.constant dense<4> : tensor<i32>
    %size = stablehlo.multiply %b, %four : tensor<i32>
    %shape = stablehlo.reshape %size : (tensor<i32>) -> tensor<1xi32>
    %0 = stablehlo.dynamic_reshape %x, %shape : (tensor<?x4xf32>, tensor<1xi32>) -> tensor<?xf32>
    return %0 : tensor<?xf32>
  }
}
