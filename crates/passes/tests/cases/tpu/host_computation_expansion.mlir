// RUN: --tf-tpu-host-computation-expansion

func.func @casts_and_copies(%x: tensor<i32>) {
  %out:1 = "tf_device.cluster"() ({
    %0 = "tf.Identity"(%x) : (tensor<i32>) -> tensor<i32>
    %1 = "tf.Cast"(%0) : (tensor<i32>) -> tensor<f32>
    %2 = "tf.Exp"(%1) {_xla_outside_compilation = "host"} : (tensor<f32>) -> tensor<f32>
    %3 = "tf.Cast"(%x) : (tensor<i32>) -> tensor<f32>
    %4 = "tf.Mul"(%2, %3) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tf_device.return %4 : tensor<f32>
  }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> (tensor<f32>)
  "tf.Use"(%out#0) : (tensor<f32>) -> ()
  return
}
