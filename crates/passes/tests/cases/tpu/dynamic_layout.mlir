// RUN: --tf-tpu-dynamic-layout-pass

// Only an input that every replica gets from an iterator is copied.
func.func @main(%it: tensor<!tf_type.resource> {tf.device = "/device:CPU:0"}, %w: tensor<4xf32>) {
  %same = "tf.Identity"(%it) : (tensor<!tf_type.resource>) -> tensor<!tf_type.resource>
  %x:2 = "tf.IteratorGetNext"(%same) {device = "/device:CPU:0"} : (tensor<!tf_type.resource>) -> (tensor<4xf32>, tensor<4xf32>)
  %c:2 = "tf_device.launch"() ({
    %0:2 = "tf._TPUCompileMlir"() {metadata = "\0A\02\08\01\0A\02\08\01\18\02\20\01", mlir_module = ""} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
    tf_device.return %0#0, %0#1 : tensor<!tf_type.string>, tensor<3x!tf_type.string>
  }) {device = "/device:CPU:0"} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
  tf_device.replicate([%x#0, %w] as %mixed: tensor<4xf32>, [%x#0, %x#1] as %fed: tensor<4xf32>) {n = 2 : i32, devices = {CORE = ["/device:TPU:0", "/device:TPU:1"]}} {
    "tf_device.launch"() ({
      "tf.TPUExecute"(%mixed, %fed, %c#1) : (tensor<4xf32>, tensor<4xf32>, tensor<3x!tf_type.string>) -> ()
      tf_device.return
    }) {device = "CORE"} : () -> ()
  }
  return
}

// -----

// The iterator is not on the host.
func.func @main(%it: tensor<!tf_type.resource> {tf.device = "/device:TPU:0"}, %w: tensor<4xf32>) {
  %same = "tf.Identity"(%it) : (tensor<!tf_type.resource>) -> tensor<!tf_type.resource>
  %x:2 = "tf.IteratorGetNext"(%same) {device = "/device:CPU:0"} : (tensor<!tf_type.resource>) -> (tensor<4xf32>, tensor<4xf32>)
  %c:2 = "tf_device.launch"() ({
    %0:2 = "tf._TPUCompileMlir"() {metadata = "\0A\02\08\01\0A\02\08\01\18\02\20\01", mlir_module = ""} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
    tf_device.return %0#0, %0#1 : tensor<!tf_type.string>, tensor<3x!tf_type.string>
  }) {device = "/device:CPU:0"} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
  tf_device.replicate([%x#0, %w] as %mixed: tensor<4xf32>, [%x#0, %x#1] as %fed: tensor<4xf32>) {n = 2 : i32, devices = {CORE = ["/device:TPU:0", "/device:TPU:1"]}} {
    "tf_device.launch"() ({
      "tf.TPUExecute"(%mixed, %fed, %c#1) : (tensor<4xf32>, tensor<4xf32>, tensor<3x!tf_type.string>) -> ()
      tf_device.return
    }) {device = "CORE"} : () -> ()
  }
  return
}

// -----

func.func @main(%it: tensor<!tf_type.resource> {tf.device = "/device:CPU:0"}, %w: tensor<4xf32>) {
  %same = "tf.Identity"(%it) : (tensor<!tf_type.resource>) -> tensor<!tf_type.resource>
  %x:2 = "tf.IteratorGetNext"(%same) {device = "/device:CPU:0"} : (tensor<!tf_type.resource>) -> (tensor<4xf32>, tensor<4xf32>)
  %c:2 = "tf_device.launch"() ({
    %0:2 = "tf._TPUCompileMlir"() {metadata = "\0A\09", mlir_module = ""} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
    tf_device.return %0#0, %0#1 : tensor<!tf_type.string>, tensor<3x!tf_type.string>
  }) {device = "/device:CPU:0"} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
  tf_device.replicate([%x#0, %w] as %mixed: tensor<4xf32>, [%x#0, %x#1] as %fed: tensor<4xf32>) {n = 2 : i32, devices = {CORE = ["/device:TPU:0", "/device:TPU:1"]}} {
    "tf_device.launch"() ({
      "tf.TPUExecute"(%mixed, %fed, %c#1) : (tensor<4xf32>, tensor<4xf32>, tensor<3x!tf_type.string>) -> ()
      tf_device.return
    }) {device = "CORE"} : () -> ()
  }
  return
}
