// RUN: --tf-xla-broadcast
// Two hosts. Only floats of a known shape are passed on.
!v = tensor<4xf32>
!i = tensor<i32>
!any = tensor<*xf32>
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1", "/job:w/replica:0/task:1/device:CPU:0", "/job:w/replica:0/task:1/device:TPU_SYSTEM:0", "/job:w/replica:0/task:1/device:TPU:0", "/job:w/replica:0/task:1/device:TPU:1"]} {
  func.func @f(%x: !v, %n: !i, %u: !any) {
    tf_device.replicate {n = 4 : i32} {
      "tf_device.cluster"() ({
        "tf.A"(%x, %n, %u, %x) : (!v, !i, !any, !v) -> ()
        tf_device.return
      }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
      tf_device.return
    }
    return
  }
}
// -----
// Two replicas on one host.
!v = tensor<4xf32>
!i = tensor<i32>
!any = tensor<*xf32>
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @f(%x: !v, %n: !i, %u: !any) {
    tf_device.replicate {n = 2 : i32} {
      "tf_device.cluster"() ({
        "tf.A"(%x, %n, %u, %x) : (!v, !i, !any, !v) -> ()
        tf_device.return
      }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
      tf_device.return
    }
    return
  }
}
// -----
// Error: too few TPUs.
!v = tensor<4xf32>
!i = tensor<i32>
!any = tensor<*xf32>
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @f(%x: !v, %n: !i, %u: !any) {
    tf_device.replicate {n = 4 : i32} {
      "tf_device.cluster"() ({
        "tf.A"(%x, %n, %u, %x) : (!v, !i, !any, !v) -> ()
        tf_device.return
      }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
      tf_device.return
    }
    return
  }
}
