// RUN: --tf-xla-broadcast

// A cluster that runs beside the host's ops is left alone.
func.func @f(%x: tensor<2xf32>) {
  tf_device.replicate {n = 2 : i32} {
    "tf_device.parallel_execute"() ({
      "tf_device.cluster"() ({
        "tf.A"(%x) : (tensor<2xf32>) -> ()
        tf_device.return
      }) : () -> ()
      tf_device.return
    }) : () -> ()
    tf_device.return
  }
  return
}
