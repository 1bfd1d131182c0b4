// RUN: --tf-tpu-variable-runtime-reformatting
// The loop also reads %u0, so that variable keeps its layout.
!t = tensor<f32>
!b = tensor<i1>
!s = tensor<!tf_type.string>
!k = tensor<3x!tf_type.string>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%p: !b, %v0: !r, %v1: !r, %u0: !r, %u1: !r, %w: !r) {
  "tf.WhileRegion"() ({
    "tf.Yield"(%p) : (!b) -> ()
  }, {
    %seen = "tf.ReadVariableOp"(%u0) : (!r) -> !t
    %c:2 = "tf_device.launch"() ({
      %m:2 = "tf._TPUCompileMlir"() {metadata = "\0A\02\08\01\0A\02\08\01\0A\02\08\01", mlir_module = ""} : () -> (!s, !k)
      tf_device.return %m#0, %m#1 : !s, !k
    }) {device = "CPU"} : () -> (!s, !k)
    tf_device.replicate([%v0, %v1] as %v: !r, [%u0, %u1] as %u: !r, %w as %packed: !r) {n = 2 : i32, _mirrored_variable_indices = [0, 1, 2], devices = {TPU_REPLICATED_CORE_0 = ["TPU:0", "TPU:1"]}} {
      "tf_device.launch"() ({
        "tf.TPUExecuteAndUpdateVariables"(%packed, %u, %v, %c#1) {device_var_reads_indices = [0, 1, 2], device_var_updates_indices = [-1, 0, 1]} : (!r, !r, !r, !k) -> ()
        tf_device.return
      }) {device = "TPU_REPLICATED_CORE_0"} : () -> ()
      tf_device.return
    }
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : () -> ()
  return
}
// A replicate that is not reformatted keeps what it says of its inputs.
func.func @untouched(%v: tensor<!tf_type.resource>) {
  tf_device.replicate(%v as %packed: tensor<!tf_type.resource>) {n = 2 : i32, _mirrored_variable_indices = [0]} {
    tf_device.return
  }
  return
}

// -----
// So does a variable of 64 bits, and one that is not mirrored.
!b = tensor<i1>
!s = tensor<!tf_type.string>
!k = tensor<3x!tf_type.string>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%p: !b, %v0: !r, %v1: !r, %u0: tensor<*x!tf_type.resource<tensor<i64>>>, %u1: tensor<*x!tf_type.resource<tensor<i64>>>, %w: !r) {
  "tf.WhileRegion"() ({
    "tf.Yield"(%p) : (!b) -> ()
  }, {
    %c:2 = "tf_device.launch"() ({
      %m:2 = "tf._TPUCompileMlir"() {metadata = "\0A\02\08\01\0A\02\08\01\0A\02\08\01", mlir_module = ""} : () -> (!s, !k)
      tf_device.return %m#0, %m#1 : !s, !k
    }) {device = "CPU"} : () -> (!s, !k)
    tf_device.replicate([%v0, %v1] as %v: !r, [%u0, %u1] as %u: tensor<*x!tf_type.resource<tensor<i64>>>, %w as %packed: !r) {n = 2 : i32, _mirrored_variable_indices = [1, 2], devices = {TPU_REPLICATED_CORE_0 = ["TPU:0", "TPU:1"]}} {
      "tf_device.launch"() ({
        "tf.TPUExecuteAndUpdateVariables"(%packed, %u, %v, %c#1) {device_var_reads_indices = [0, 1, 2], device_var_updates_indices = [-1, 0, 1]} : (!r, tensor<*x!tf_type.resource<tensor<i64>>>, !r, !k) -> ()
        tf_device.return
      }) {device = "TPU_REPLICATED_CORE_0"} : () -> ()
      tf_device.return
    }
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : () -> ()
  return
}
// -----
// A loop with two replicates stays as it is.
!b = tensor<i1>
!s = tensor<!tf_type.string>
!k = tensor<3x!tf_type.string>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%p: !b, %v0: !r, %v1: !r, %u0: !r, %u1: !r, %w: !r) {
  "tf.WhileRegion"() ({
    "tf.Yield"(%p) : (!b) -> ()
  }, {
    tf_device.replicate {n = 2 : i32} {
      "tf.A"() : () -> ()
      tf_device.return
    }
    %c:2 = "tf_device.launch"() ({
      %m:2 = "tf._TPUCompileMlir"() {metadata = "\0A\02\08\01\0A\02\08\01\0A\02\08\01", mlir_module = ""} : () -> (!s, !k)
      tf_device.return %m#0, %m#1 : !s, !k
    }) {device = "CPU"} : () -> (!s, !k)
    tf_device.replicate([%v0, %v1] as %v: !r, [%u0, %u1] as %u: !r, %w as %packed: !r) {n = 2 : i32, _mirrored_variable_indices = [0, 1, 2], devices = {TPU_REPLICATED_CORE_0 = ["TPU:0", "TPU:1"]}} {
      "tf_device.launch"() ({
        "tf.TPUExecuteAndUpdateVariables"(%packed, %u, %v, %c#1) {device_var_reads_indices = [0, 1, 2], device_var_updates_indices = [-1, 0, 1]} : (!r, !r, !r, !k) -> ()
        tf_device.return
      }) {device = "TPU_REPLICATED_CORE_0"} : () -> ()
      tf_device.return
    }
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : () -> ()
  return
}
// -----
// Error: the metadata lacks an argument.
!b = tensor<i1>
!s = tensor<!tf_type.string>
!k = tensor<3x!tf_type.string>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%p: !b, %v0: !r, %v1: !r, %u0: !r, %u1: !r, %w: !r) {
  "tf.WhileRegion"() ({
    "tf.Yield"(%p) : (!b) -> ()
  }, {
    %c:2 = "tf_device.launch"() ({
      %m:2 = "tf._TPUCompileMlir"() {metadata = "\0A\02\08\01", mlir_module = ""} : () -> (!s, !k)
      tf_device.return %m#0, %m#1 : !s, !k
    }) {device = "CPU"} : () -> (!s, !k)
    tf_device.replicate([%v0, %v1] as %v: !r, [%u0, %u1] as %u: !r, %w as %packed: !r) {n = 2 : i32, _mirrored_variable_indices = [0, 1, 2], devices = {TPU_REPLICATED_CORE_0 = ["TPU:0", "TPU:1"]}} {
      "tf_device.launch"() ({
        "tf.TPUExecuteAndUpdateVariables"(%packed, %u, %v, %c#1) {device_var_reads_indices = [0, 1, 2], device_var_updates_indices = [-1, 0, 1]} : (!r, !r, !r, !k) -> ()
        tf_device.return
      }) {device = "TPU_REPLICATED_CORE_0"} : () -> ()
      tf_device.return
    }
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : () -> ()
  return
}
