// RUN: --tf-drop-while-shape-invariant-in-device-cluster

func.func @main(%x: tensor<2xf32>) {
  %0 = "tf.While"(%x) {cond = @cond, body = @body, is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<?xf32>
  "tf_device.cluster"() ({
    %1 = "tf.While"(%x) {cond = @cond, body = @body, is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<?xf32>
    tf_device.return
  }) : () -> ()
  return
}
func.func private @cond(tensor<?xf32>) -> tensor<i1>
func.func private @body(tensor<?xf32>) -> tensor<?xf32>
