// RUN: --tf-order-for-program-key

// A launch with more than the compile op stays where it is.
func.func @f() {
  "tf.First"() : () -> ()
  "tf_device.launch"() ({
    "tf.Second"() : () -> ()
    %a, %b = "tf._TPUCompileMlir"() {metadata = "", mlir_module = "stays"} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
    "tf_device.return"() : () -> ()
  }) {device = "CPU"} : () -> ()
  %s, %p = "tf_device.launch"() ({
    %c, %d = "tf._TPUCompileMlir"() {metadata = "", mlir_module = "moves"} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
    "tf_device.return"(%c, %d) : (tensor<!tf_type.string>, tensor<3x!tf_type.string>) -> ()
  }) {device = "CPU"} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
  return
}
