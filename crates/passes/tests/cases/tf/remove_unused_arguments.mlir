// RUN: --tf-remove-unused-arguments
// Attributes stay with their arguments and results, and some arguments are marked to stay.
func.func private @f(%a: tensor<f32> {tf.a}, %b: tensor<f32> {tf.b}, %c: tensor<f32> {tf.c}) -> (tensor<f32> {tf.x}, tensor<f32> {tf.y}) {
  %0 = "tf.Neg"(%c) : (tensor<f32>) -> tensor<f32>
  return %b, %0 : tensor<f32>, tensor<f32>
}
func.func @main(%x: tensor<f32>, %y: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0, %1 = "tf.StatefulPartitionedCall"(%x, %y, %x) {f = @f, config = "", config_proto = "", executor_type = "", _k = 1} : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %0, %1 : tensor<f32>, tensor<f32>
}

// -----

// One run does not follow a chain of calls.
func.func private @outer(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %0 = "func.call"(%a, %b) {callee = @inner} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @inner(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  return %a : tensor<f32>
}
func.func private @last(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %0 = "func.call"(%a, %b) {callee = @outer} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// A function that any other op names keeps its signature, and so does a declaration.
func.func private @f(%a: tensor<f32>) {
  return
}
func.func private @g(tensor<f32>)
func.func @main(%x: tensor<f32>) {
  func.call @f(%x) : (tensor<f32>) -> ()
  func.call @g(%x) : (tensor<f32>) -> ()
  "tf.Mystery"() {fs = [@f]} : () -> ()
  return
}

// -----

// A result that nothing uses stays.
func.func private @f(%a: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @main(%x: tensor<f32>) {
  %0 = "tf.LegacyCall"(%x) {f = @f} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

// The operand of a call may have another type than its result.
func.func private @f(%a: tensor<*xf32>) -> tensor<*xf32> {
  return %a : tensor<*xf32>
}
func.func @main(%x: tensor<2xf32>) -> tensor<*xf32> {
  %0 = "tf.PartitionedCall"(%x) {f = @f, config = "", config_proto = "", executor_type = ""} : (tensor<2xf32>) -> tensor<*xf32>
  %1 = "tf.Neg"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

// Calls with operands of their own.
func.func private @f(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Neg"(%b) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @main(%t: tensor<!tf_type.string>, %x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = "tf.RemoteCall"(%t, %x, %y) {f = @f} : (tensor<!tf_type.string>, tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// A cluster function.
func.func private @f(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Neg"(%b) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @main(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = "tf_device.cluster_func"(%x, %y) {func = @f} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// A launched function.
func.func private @f(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Neg"(%b) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @main(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = "tf_device.launch_func"(%x, %y) {func = @f, device = "d"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
