// RUN: --tf-tpu-cleanup-cluster-attributes

func.func @f(%x: tensor<f32>) {
  %out:1 = "tf_device.cluster"() ({
    %0 = "tf.Abs"(%x) {_replication_info = "c", _xla_compile_device_type = "TPU", device = "", _class = ["loc:@v"]} : (tensor<f32>) -> tensor<f32>
    %1 = "tf.Neg"(%0) {device = "/device:TPU_REPLICATED_CORE:0", keep} : (tensor<f32>) -> tensor<f32>
    func.call @g() : () -> ()
    tf_device.return %1 : tensor<f32>
  }) {_replication_info = "c", _xla_compile_device_type = "TPU"} : () -> (tensor<f32>)
  "tf.Use"(%out#0) : (tensor<f32>) -> ()
  return
}
func.func @g() {
  "tf.NoOp"() {device = "/device:TPU:0"} : () -> ()
  return
}
