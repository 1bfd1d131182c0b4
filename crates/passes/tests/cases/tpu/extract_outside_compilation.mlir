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
// The host follows the device into a `Case`.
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

// -----
// The host cannot follow the device into any other region, so the op stays, with a warning.
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"]} {
  func.func @in_launch(%i: tensor<i32>) {
    "tf_device.cluster"() ({
      "tf_device.launch"() ({
        "tf.Report"(%i) {_xla_outside_compilation = "host"} : (tensor<i32>) -> ()
        tf_device.return
      }) {device = "core"} : () -> ()
      tf_device.return
    }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
    return
  }
}

// -----
// An op that hands on a handle takes its operands from the device, on a channel of its own.
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"], tf.versions = {producer = 888 : i32}} {
  func.func @f(%arg0: tensor<?xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = "tf_device.cluster"() ({
      %1 = "tf.A1"(%arg1) : (tensor<2xi32>) -> tensor<?xi32>
      %2 = "tf.H2"(%arg0) {_xla_outside_compilation = "c"} : (tensor<?xi32>) -> tensor<*x!tf_type.resource>
      %3 = "tf.H3"(%2, %arg1) {_xla_outside_compilation = "c"} : (tensor<*x!tf_type.resource>, tensor<2xi32>) -> tensor<!tf_type.variant>
      %4 = "tf.Z"(%1) : (tensor<?xi32>) -> tensor<2xi32>
      tf_device.return %4 : tensor<2xi32>
    }) {device_assignment = [], num_cores_per_replica = 1 : i64, topology = ""} : () -> tensor<2xi32>
    return %0 : tensor<2xi32>
  }
}

// -----
// The shape function stands in for a handle that stays on the host.
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"], tf.versions = {producer = 888 : i32}} {
  func.func @f(%arg0: tensor<?xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = "tf_device.cluster"() ({
      "tf.H1"() {_xla_outside_compilation = "c"} : () -> ()
      %1 = "tf.H2"(%arg0, %arg0) {_xla_outside_compilation = "c"} : (tensor<?xi32>, tensor<?xi32>) -> tensor<*x!tf_type.resource>
      %2 = "tf.H3"() {_xla_outside_compilation = "c"} : () -> tensor<*x!tf_type.resource>
      %3 = "tf.H4"(%1, %arg1) {_xla_outside_compilation = "c"} : (tensor<*x!tf_type.resource>, tensor<2xi32>) -> tensor<?xi32>
      %4 = "tf.Z"(%3) : (tensor<?xi32>) -> tensor<2xi32>
      tf_device.return %4 : tensor<2xi32>
    }) {device_assignment = [], num_cores_per_replica = 1 : i64, topology = ""} : () -> tensor<2xi32>
    return %0 : tensor<2xi32>
  }
}

// -----
// A branch that moves with the op before it takes that op's result on the host.
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"], tf.versions = {producer = 888 : i32}} {
  func.func @f(%arg0: tensor<?xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = "tf_device.cluster"() ({
      %1 = "tf.H1"(%arg1) {_xla_outside_compilation = "c"} : (tensor<2xi32>) -> tensor<?xi32>
      %2 = "tf.WhileRegion"(%arg1) <{is_stateless = false}> ({
      ^bb0(%arg2: tensor<2xi32>):
        %8 = "tf.P"(%arg2) : (tensor<2xi32>) -> tensor<i1>
        "tf.Yield"(%8) : (tensor<i1>) -> ()
      }, {
      ^bb0(%arg2: tensor<2xi32>):
        %8 = "tf.H3"(%1, %1) {_xla_outside_compilation = "c"} : (tensor<?xi32>, tensor<?xi32>) -> tensor<2xi32>
        "tf.A4"(%arg2) : (tensor<2xi32>) -> ()
        "tf.Yield"(%8) : (tensor<2xi32>) -> ()
      }) : (tensor<2xi32>) -> tensor<2xi32>
      %3 = "tf.A5"(%arg1) : (tensor<2xi32>) -> tensor<2xi32>
      %4 = "tf.WhileRegion"(%2) <{is_stateless = false}> ({
      ^bb0(%arg2: tensor<2xi32>):
        %8 = "tf.P"(%arg2) : (tensor<2xi32>) -> tensor<i1>
        "tf.Yield"(%8) : (tensor<i1>) -> ()
      }, {
      ^bb0(%arg2: tensor<2xi32>):
        %8 = "tf.A7"(%3) : (tensor<2xi32>) -> tensor<2xi32>
        %9 = "tf.H8"() {_xla_outside_compilation = "c"} : () -> tensor<!tf_type.string>
        "tf.Yield"(%8) : (tensor<2xi32>) -> ()
      }) : (tensor<2xi32>) -> tensor<2xi32>
      %5 = "tf.A9"(%arg1) : (tensor<2xi32>) -> tensor<?xi32>
      %6 = "tf.A10"(%3) : (tensor<2xi32>) -> tensor<2xi32>
      %7 = "tf.Z"(%6) : (tensor<2xi32>) -> tensor<2xi32>
      tf_device.return %7 : tensor<2xi32>
    }) {device_assignment = [], num_cores_per_replica = 1 : i64, topology = ""} : () -> tensor<2xi32>
    return %0 : tensor<2xi32>
  }
}
