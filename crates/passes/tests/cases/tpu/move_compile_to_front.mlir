// RUN: --tf-move-tpu-compile-to-front
// Each moves up to what it needs, with the ops around it.
!s = tensor<!tf_type.string>
!k = tensor<3x!tf_type.string>
!l = tensor<i64>
func.func @f() {
  "tf.A"() : () -> ()
  %shape = "tf.B"() : () -> !l
  "tf.C"() : () -> ()
  "tf_device.launch"() ({
    "tf.D"() : () -> ()
    %first:2 = "tf._TPUCompileMlir"() {metadata = "first", mlir_module = ""} : () -> (!s, !k)
    tf_device.return
  }) {device = "CPU"} : () -> ()
  "tf_device.launch"() ({
    %dynamic:2 = "tf._TPUCompileMlir"(%shape) {metadata = "dynamic", mlir_module = ""} : (!l) -> (!s, !k)
    tf_device.return
  }) {device = "CPU"} : () -> ()
  %bare:2 = "tf._TPUCompileMlir"() {metadata = "bare", mlir_module = ""} : () -> (!s, !k)
  return
}
