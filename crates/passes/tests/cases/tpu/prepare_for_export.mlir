// RUN: --prepare-tpu-computation-for-tf-export
// Shardings become ops, and shape functions join the module.
!t = tensor<f32>
func.func @f(%x: !t {mhlo.sharding = "\08\01", tf.note = "kept"}, %y: !t {mhlo.sharding = ""}) {
  %a = "tf._XlaHostComputeMlir"(%x) {recv_key = "down", send_key = "up", host_mlir_module = "func.func @host_func(%a: tensor<f32>) -> tensor<f32> { return %a : tensor<f32> }"} : (!t) -> !t
  %b = "tf._XlaHostComputeMlir"(%x) {recv_key = "down", send_key = "up", host_mlir_module = "func.func @host_func(%a: tensor<f32>) -> tensor<f32> { return %a : tensor<f32> }"} : (!t) -> !t
  %c = "tf._XlaHostComputeMlir"(%x) {recv_key = "down", send_key = "up", host_mlir_module = ""} : (!t) -> !t
  return
}
// -----
// Each block has a chain of its own.
!t = tensor<f32>
!b = tensor<i1>
func.func @f(%x: !t, %p: !b) {
  "tf.XlaSendToHost"(%x) {key = "k"} : (!t) -> () loc("out")
  "tf.XlaSendToHost"(%x) {key = "k"} : (!t) -> () loc("out")
  "tf.WhileRegion"() ({
    "tf.Yield"(%p) : (!b) -> ()
  }, {
    "tf.StatefulPartitionedCall"(%x) {f = @g, config = "", config_proto = "", executor_type = ""} : (!t) -> ()
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : () -> ()
  "tf.XlaSendToHost"(%x) {key = "k"} : (!t) -> () loc("last")
  return
}
func.func @g(%x: !t) {
  "tf.XlaSendToHost"(%x) {key = "k"} : (!t) -> () loc("inner@g")
  return
}
// -----
// Error: a launch cannot keep transfers in order.
!t = tensor<f32>
func.func @f(%x: !t) {
  "tf_device.launch"() ({
    "tf.XlaSendToHost"(%x) {key = "k"} : (!t) -> ()
    tf_device.return
  }) {device = "TPU:0"} : () -> ()
  return
}
// -----
// Error: the embedded module does not parse.
!t = tensor<f32>
func.func @f(%x: !t) {
  %a = "tf._XlaHostComputeMlir"(%x) {recv_key = "down", send_key = "up", host_mlir_module = "func.func"} : (!t) -> !t
  return
}
