// RUN: --tf-extract-outside-compilation

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @two_steps(%x: tensor<f32>) {
    %out:1 = "tf_device.cluster"() ({
      %0 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
      %1 = "tf.Log"(%0) {_xla_outside_compilation = "host"} : (tensor<f32>) -> tensor<f32>
      %2 = "tf.Neg"(%1) : (tensor<f32>) -> tensor<f32>
      %3 = "tf.Mul"(%2, %1) {_xla_outside_compilation = "host"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %4 = "tf.Abs"(%3) : (tensor<f32>) -> tensor<f32>
      tf_device.return %4 : tensor<f32>
    }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> (tensor<f32>)
    "tf.Use"(%out#0) : (tensor<f32>) -> ()
    return
  }
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @branch_in_a_loop(%a: tensor<f32>, %b: tensor<f32>) {
    tf_device.replicate([%a, %b] as %x: tensor<f32>) {n = 2 : i32} {
      %out:1 = "tf_device.cluster"() ({
        %0 = "tf.WhileRegion"(%x) ({
        ^bb0(%i: tensor<f32>):
          %go = "tf.Less"(%i, %x) : (tensor<f32>, tensor<f32>) -> tensor<i1>
          "tf.Yield"(%go) : (tensor<i1>) -> ()
        }, {
        ^bb0(%i: tensor<f32>):
          %p = "tf.IsNan"(%i) : (tensor<f32>) -> tensor<i1>
          "tf.IfRegion"(%p) ({
            "tf.Report"(%i) {_xla_outside_compilation = "host"} : (tensor<f32>) -> ()
            "tf.Yield"() : () -> ()
          }, {
            "tf.Yield"() : () -> ()
          }) {is_stateless = false} : (tensor<i1>) -> ()
          "tf.Yield"(%i) : (tensor<f32>) -> ()
        }) {is_stateless = false} : (tensor<f32>) -> tensor<f32>
        tf_device.return %0 : tensor<f32>
      }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> (tensor<f32>)
      "tf.Use"(%out#0) : (tensor<f32>) -> ()
    }
    return
  }
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @unknown_size(%x: tensor<4xf32>) {
    %out:1 = "tf_device.cluster"() ({
      %0 = "tf.Select1"(%x) : (tensor<4xf32>) -> tensor<?xf32>
      %1 = "tf.Abs"(%0) {_xla_outside_compilation = "host"} : (tensor<?xf32>) -> tensor<?xf32>
      %2 = "tf.Total"(%1) : (tensor<?xf32>) -> tensor<f32>
      tf_device.return %2 : tensor<f32>
    }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> (tensor<f32>)
    "tf.Use"(%out#0) : (tensor<f32>) -> ()
    return
  }
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @string_from_the_tpu() {
    %out:1 = "tf_device.cluster"() ({
      %0 = "tf.Name"() : () -> tensor<!tf_type.string>
      "tf.PrintV2"(%0) {_xla_outside_compilation = "host"} : (tensor<!tf_type.string>) -> ()
      tf_device.return %0 : tensor<!tf_type.string>
    }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> (tensor<!tf_type.string>)
    "tf.Use"(%out#0) : (tensor<!tf_type.string>) -> ()
    return
  }
}

// -----
// The host cannot follow a `Case`, so the op stays, with a warning.
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"]} {
  func.func @in_case(%i: tensor<i32>) {
    "tf_device.cluster"() ({
      "tf.CaseRegion"(%i) ({
        "tf.Report"(%i) {_xla_outside_compilation = "host"} : (tensor<i32>) -> ()
        "tf.Yield"() : () -> ()
      }) {is_stateless = false} : (tensor<i32>) -> ()
      tf_device.return
    }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
    return
  }
}

// -----
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"]} {
  func.func @branch_in_case(%i: tensor<i32>, %p: tensor<i1>) {
    "tf_device.cluster"() ({
      "tf.CaseRegion"(%i) ({
        "tf.IfRegion"(%p) ({
          "tf.Report"(%i) {_xla_outside_compilation = "host"} : (tensor<i32>) -> ()
          "tf.Yield"() : () -> ()
        }, {
          "tf.Yield"() : () -> ()
        }) {is_stateless = false} : (tensor<i1>) -> ()
        "tf.Yield"() : () -> ()
      }) {is_stateless = false} : (tensor<i32>) -> ()
      tf_device.return
    }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
    return
  }
}
