// RUN: --tf-embedding-program-key
func.func @main(%none: tensor<3x!tf_type.string>) {
  %made:2 = "tf_device.launch"() ({
    %status, %program = "tf._TPUCompileMlir"() {metadata = "", mlir_module = ""} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
    tf_device.return %status, %program : tensor<!tf_type.string>, tensor<3x!tf_type.string>
  }) {device = "/device:CPU:0"} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
  "tf.Prepare"(%none) {mini_batch_splits = ""} : (tensor<3x!tf_type.string>) -> ()
  return
}
// -----
func.func @main(%none: tensor<3x!tf_type.string>) {
  "tf.Prepare"(%none) {mini_batch_splits = ""} : (tensor<3x!tf_type.string>) -> ()
  %made:2 = "tf_device.launch"() ({
    %status, %program = "tf._TPUCompileMlir"() {metadata = "", mlir_module = ""} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
    tf_device.return %status, %program : tensor<!tf_type.string>, tensor<3x!tf_type.string>
  }) {device = "/device:CPU:0"} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
  return
}
// -----
func.func @main(%none: tensor<3x!tf_type.string>) {
  "tf.Prepare"(%none) {mini_batch_splits = ""} : (tensor<3x!tf_type.string>) -> ()
  return
}

// -----
// Error: the key stays inside its launch.
func.func @main(%none: tensor<3x!tf_type.string>) {
  "tf_device.launch"() ({
    %status, %program = "tf._TPUCompileMlir"() {metadata = "", mlir_module = ""} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
    tf_device.return
  }) {device = "/device:CPU:0"} : () -> ()
  "tf.Prepare"(%none) {mini_batch_splits = ""} : (tensor<3x!tf_type.string>) -> ()
  return
}
