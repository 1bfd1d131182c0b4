// RUN: --inline=default-pipeline=

// Types that differ are cast, and the call's device fills what the ops leave open.
func.func private @callee(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Abs"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  %1 = "tf.Neg"(%0) {device = "/task:3"} : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.PartitionedCall"(%x) {config = "", config_proto = "", executor_type = "", f = @callee, device = "/job:a/cpu:0"} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// An op that nothing is known of may move, but is not duplicated.
func.func private @once() {
  "tf.Mystery"() : () -> ()
  return
}
func.func private @twice() {
  "tf.Mystery"() : () -> ()
  return
}
func.func @main() {
  func.call @once() : () -> ()
  func.call @twice() : () -> ()
  func.call @twice() : () -> ()
  return
}

// -----

// Functions can refuse, unless XLA must compile them.
func.func private @refuses() attributes {tf._noinline = true} {
  return
}
func.func private @compiled() attributes {tf._noinline = true, tf._XlaMustCompile = true} {
  return
}
func.func @main() {
  "tf.StatefulPartitionedCall"() {config = "", config_proto = "", executor_type = "", f = @refuses} : () -> ()
  "tf.StatefulPartitionedCall"() {config = "", config_proto = "", executor_type = "", f = @compiled} : () -> ()
  return
}

// -----

// A cycle shrinks to a function that calls itself, which stays.
func.func private @a() {
  func.call @b() : () -> ()
  return
}
func.func private @b() {
  func.call @c() : () -> ()
  return
}
func.func private @c() {
  func.call @a() : () -> ()
  return
}
func.func @main() {
  func.call @a() : () -> ()
  return
}

// -----

// Several blocks fit in a function, but not in a cluster.
func.func private @choose(%p: i1, %x: tensor<f32>) -> tensor<f32> {
  cf.cond_br %p, ^same, ^other
^same:
  return %x : tensor<f32>
^other:
  %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @main(%p: i1, %x: tensor<f32>) -> tensor<f32> {
  %0 = func.call @choose(%p, %x) : (i1, tensor<f32>) -> tensor<f32>
  %1 = "tf_device.cluster"() ({
    %2 = func.call @choose(%p, %0) : (i1, tensor<f32>) -> tensor<f32>
    tf_device.return %2 : tensor<f32>
  }) : () -> tensor<f32>
  return %1 : tensor<f32>
}

// -----

// A function that is still a graph stays.
func.func private @graph() {
  tf_executor.graph {
    tf_executor.fetch
  }
  return
}
func.func @main() {
  func.call @graph() : () -> ()
  return
}
