// RUN: --tf-xla-call-module-serialization --tf-xla-call-module-deserialization

// Two ops share their functions, and each gets copies back. The entry comes back as a `@main`.
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.XlaCallModule"(%x) {Sout = [#tf_type.shape<2>], module = "", platforms = ["CPU"], version = 9 : i64, _entry_function = @entry, _stablehlo_module_attrs = {jax.note = 1 : i32}, _stablehlo_version = "0.9.0"} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.XlaCallModule"(%0) {Sout = [#tf_type.shape<2>], module = "", platforms = ["CPU"], version = 9 : i64, _entry_function = @entry, _stablehlo_version = "1.13.0"} : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
func.func private @host(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.Sin"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @entry(%x: tensor<2xf32>) -> tensor<2xf32> attributes {_from_xla_call_module} {
  %0 = call @inner(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @inner(%x: tensor<2xf32>) -> tensor<2xf32> attributes {_from_xla_call_module} {
  %0 = stablehlo.custom_call @tf.call_tf_function(%x) {tf.backend_config = {called_func = @host}} : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----
// The version is older than the op.
func.func @main(%x: tensor<f32>) {
  "tf.XlaCallModule"(%x) {Sout = [], module = "", platforms = ["CPU"], version = 9 : i64, _entry_function = @entry, _stablehlo_version = "1.0.0"} : (tensor<f32>) -> ()
  return
}
func.func private @entry(%x: tensor<f32>) attributes {_from_xla_call_module} {
  %0 = stablehlo.tan %x : tensor<f32>
  return
}

// -----
// With two platforms, the first argument is not the caller's to give.
func.func @main(%x: tensor<i32>) {
  "tf.XlaCallModule"(%x) {Sout = [], module = "", platforms = ["CPU", "TPU"], version = 9 : i64, _entry_function = @entry, _stablehlo_version = "1.0.0"} : (tensor<i32>) -> ()
  return
}
func.func private @entry(%x: tensor<i32>) attributes {_from_xla_call_module} {
  return
}

// -----
// There is nothing to serialize.
func.func @main() {
  "tf.XlaCallModule"() {Sout = [], module = "", version = 5 : i64} : () -> ()
  return
}
