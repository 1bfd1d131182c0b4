// RUN: --tf-extract-head-tail-outside-compilation

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @head_middle_and_tail(%x: tensor<f32>) {
    %out:3 = "tf_device.cluster"() ({
      %0 = "tf.Exp"(%x) {_xla_outside_compilation = "host"} : (tensor<f32>) -> tensor<f32>
      %1 = "tf.Abs"(%0) : (tensor<f32>) -> tensor<f32>
      %2 = "tf.Log"(%1) {_xla_outside_compilation = "host"} : (tensor<f32>) -> tensor<f32>
      %3 = "tf.Neg"(%2) : (tensor<f32>) -> tensor<f32>
      %4 = "tf.Mul"(%3, %0) {_xla_outside_compilation = "host"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
      tf_device.return %4, %0, %1 : tensor<f32>, tensor<f32>, tensor<f32>
    }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> (tensor<f32>, tensor<f32>, tensor<f32>)
    "tf.Use"(%out#0, %out#1, %out#2) : (tensor<f32>, tensor<f32>, tensor<f32>) -> ()
    return
  }
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
  func.func @replicated(%a: tensor<f32>, %b: tensor<f32>) {
    tf_device.replicate([%a, %b] as %x: tensor<f32>) {n = 2 : i32} {
      %out:1 = "tf_device.cluster"() ({
        %0 = "tf.Exp"(%x) {_xla_outside_compilation = "host"} : (tensor<f32>) -> tensor<f32>
        %1 = "tf.Abs"(%0) : (tensor<f32>) -> tensor<f32>
        %2 = "tf.Log"(%1) {_xla_outside_compilation = "host"} : (tensor<f32>) -> tensor<f32>
        %3 = "tf.Neg"(%2) : (tensor<f32>) -> tensor<f32>
        %4 = "tf.Mul"(%3, %0) {_xla_outside_compilation = "host"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
        tf_device.return %4 : tensor<f32>
      }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> (tensor<f32>)
      "tf.Use"(%out#0) : (tensor<f32>) -> ()
    }
    return
  }
}

// -----

func.func @no_devices(%x: tensor<f32>) {
  %out:1 = "tf_device.cluster"() ({
    %0 = "tf.Exp"(%x) {_xla_outside_compilation = "host"} : (tensor<f32>) -> tensor<f32>
    %1 = "tf.Abs"(%0) : (tensor<f32>) -> tensor<f32>
    %2 = "tf.Log"(%1) {_xla_outside_compilation = "host"} : (tensor<f32>) -> tensor<f32>
    %3 = "tf.Neg"(%2) : (tensor<f32>) -> tensor<f32>
    %4 = "tf.Mul"(%3, %0) {_xla_outside_compilation = "host"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tf_device.return %4 : tensor<f32>
  }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> (tensor<f32>)
  "tf.Use"(%out#0) : (tensor<f32>) -> ()
  return
}

// -----
!v = tensor<!tf_type.resource<tensor<2xi32>>>
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"]} {
  // The print passes the device's write, which it cannot see.
  func.func @passes(%v: !v, %w: !v, %x: tensor<2xi32>, %text: tensor<!tf_type.string>) {
    "tf_device.cluster"() ({
      "tf.AssignVariableOp"(%v, %x) : (!v, tensor<2xi32>) -> ()
      %0 = "tf.RandomUniform"(%x) {_xla_outside_compilation = "host"} : (tensor<2xi32>) -> tensor<*xf32>
      "tf.PrintV2"(%text) {_xla_outside_compilation = "host"} : (tensor<!tf_type.string>) -> ()
      "tf.Last"() : () -> ()
      tf_device.return
    }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
    return
  }
  // This op could see the write, so it stays behind it. TensorFlow moves it.
  func.func @waits(%v: !v, %w: !v, %x: tensor<2xi32>) {
    "tf_device.cluster"() ({
      "tf.AssignVariableOp"(%v, %x) : (!v, tensor<2xi32>) -> ()
      %0 = "tf.RandomUniform"(%x) {_xla_outside_compilation = "host"} : (tensor<2xi32>) -> tensor<*xf32>
      "tf.Inspect"(%v) {_xla_outside_compilation = "host"} : (!v) -> ()
      "tf.Last"() : () -> ()
      tf_device.return
    }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
    return
  }
}

// -----
// Inside a replicate, a print does not wait for a random op.
module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0"]} {
  func.func @main(%x: tensor<2xi32>, %text: tensor<!tf_type.string>) {
    tf_device.replicate {n = 2 : i32} {
      "tf_device.cluster"() ({
        %0 = "tf.RandomUniform"(%x) : (tensor<2xi32>) -> tensor<*xf32>
        "tf.PrintV2"(%text) {_xla_outside_compilation = "host"} : (tensor<!tf_type.string>) -> ()
        tf_device.return
      }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
      tf_device.return
    }
    return
  }
}
