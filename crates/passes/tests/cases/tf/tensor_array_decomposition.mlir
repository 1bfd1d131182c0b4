// RUN: --tf-tensor-array-ops-decomposition
// A scatter tells the element shape, and adds booleans with `or`.
func.func @main(%i: tensor<1xi32>, %x: tensor<1x2xi1>) {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i1, element_shape = #tf_type.shape<*>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %0 = "tf.TensorArrayScatterV3"(%a, %i, %x, %flow) : (tensor<!tf_type.resource>, tensor<1xi32>, tensor<1x2xi1>, tensor<f32>) -> tensor<f32>
  return
}

// -----

// A split tells the element shape.
func.func @main(%x: tensor<6x2xi32>, %lengths: tensor<2xi64>) {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i32, element_shape = #tf_type.shape<*>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %0 = "tf.TensorArraySplitV3"(%a, %x, %lengths, %flow) : (tensor<!tf_type.resource>, tensor<6x2xi32>, tensor<2xi64>, tensor<f32>) -> tensor<f32>
  return
}

// -----

// A write inside a loop tells the element shape, and the loop carries the gradient that it uses.
func.func @main(%p: tensor<i1>) {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i32, element_shape = #tf_type.shape<*>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %0, %1, %2 = "tf.While"(%a, %flow, %p) {cond = @cond, body = @body, is_stateless = false} : (tensor<!tf_type.resource>, tensor<f32>, tensor<i1>) -> (tensor<!tf_type.resource>, tensor<f32>, tensor<i1>)
  %3 = "tf.TensorArraySizeV3"(%0, %1) : (tensor<!tf_type.resource>, tensor<f32>) -> tensor<i32>
  return
}
func.func private @cond(%a: tensor<!tf_type.resource>, %flow: tensor<f32>, %p: tensor<i1>) -> tensor<i1> {
  return %p : tensor<i1>
}
func.func private @body(%a: tensor<!tf_type.resource>, %flow: tensor<f32>, %p: tensor<i1>) -> (tensor<!tf_type.resource>, tensor<f32>, tensor<i1>) {
  %i = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.TensorArrayWriteV3"(%a, %i, %i, %flow) : (tensor<!tf_type.resource>, tensor<i32>, tensor<i32>, tensor<f32>) -> tensor<f32>
  %z, %1 = "tf.TensorArrayGradV3"(%a, %0) {source = "z"} : (tensor<!tf_type.resource>, tensor<f32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %y, %2 = "tf.TensorArrayGradV3"(%a, %0) {source = "y"} : (tensor<!tf_type.resource>, tensor<f32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  "tf.Use"(%z, %y) : (tensor<!tf_type.resource>, tensor<!tf_type.resource>) -> ()
  return %a, %0, %p : tensor<!tf_type.resource>, tensor<f32>, tensor<i1>
}

// -----

// A read tells the element shape.
func.func @main(%i: tensor<i32>) -> tensor<2xi32> {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i32, element_shape = #tf_type.shape<*>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %0 = "tf.TensorArrayReadV3"(%a, %i, %flow) : (tensor<!tf_type.resource>, tensor<i32>, tensor<f32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// -----

// The handle's type tells the element shape.
func.func @main() {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i32, element_shape = #tf_type.shape<*>} : (tensor<i32>) -> (tensor<!tf_type.resource<tensor<3xi32>>>, tensor<f32>)
  return
}

// -----

// A partly known shape.
func.func @main(%x: tensor<3xi32>) {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i32, element_shape = #tf_type.shape<?>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %0 = "tf.TensorArrayWriteV3"(%a, %n, %x, %flow) : (tensor<!tf_type.resource>, tensor<i32>, tensor<3xi32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

// An array that may grow.
func.func @main() {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i32, element_shape = #tf_type.shape<>, dynamic_size = true} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  return
}

// -----

// Error: scalars cannot be joined.
func.func @main() {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i32, element_shape = #tf_type.shape<>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %0, %1 = "tf.TensorArrayConcatV3"(%a, %flow) : (tensor<!tf_type.resource>, tensor<f32>) -> (tensor<*xi32>, tensor<*xi64>)
  return
}

// -----

// Error: an array from outside.
func.func @main(%a: tensor<!tf_type.resource>, %flow: tensor<f32>) {
  %0 = "tf.TensorArraySizeV3"(%a, %flow) : (tensor<!tf_type.resource>, tensor<f32>) -> tensor<i32>
  return
}

// -----

// Error: indices of unknown number.
func.func @main(%i: tensor<?xi32>, %x: tensor<?xi32>) {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i32, element_shape = #tf_type.shape<>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %0 = "tf.TensorArrayScatterV3"(%a, %i, %x, %flow) : (tensor<!tf_type.resource>, tensor<?xi32>, tensor<?xi32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

// Scattering to the first few places, and results of less precise types.
func.func @main(%x: tensor<1xi32>) -> tensor<*xi32> {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %i = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i32, element_shape = #tf_type.shape<>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %0 = "tf.TensorArrayScatterV3"(%a, %i, %x, %flow) : (tensor<!tf_type.resource>, tensor<1xi32>, tensor<1xi32>, tensor<f32>) -> tensor<f32>
  %1 = "tf.TensorArrayGatherV3"(%a, %i, %0) : (tensor<!tf_type.resource>, tensor<1xi32>, tensor<f32>) -> tensor<*xi32>
  %2 = "tf.Neg"(%1) : (tensor<*xi32>) -> tensor<*xi32>
  "tf.Use"(%2) : (tensor<*xi32>) -> ()
  return %1 : tensor<*xi32>
}

// -----

// The branches of a `Case`.
func.func @main(%k: tensor<i32>) {
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%n) {dtype = i32, element_shape = #tf_type.shape<>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  "tf.Case"(%k, %a, %flow) {branches = [@branch], is_stateless = false} : (tensor<i32>, tensor<!tf_type.resource>, tensor<f32>) -> ()
  return
}
func.func private @branch(%a: tensor<!tf_type.resource>, %flow: tensor<f32>) {
  %0 = "tf.TensorArraySizeV3"(%a, %flow) : (tensor<!tf_type.resource>, tensor<f32>) -> tensor<i32>
  return
}

// -----
// In a callee, even an identity inside a cluster loses its users.
func.func @main(%x: tensor<f32>) {
  %0 = "tf.StatefulPartitionedCall"(%x) {f = @f, config = "", config_proto = "", executor_type = ""} : (tensor<f32>) -> tensor<f32>
  return
}
func.func private @f(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf_device.cluster"() ({
    %1 = "tf.Identity"(%x) : (tensor<f32>) -> tensor<f32>
    tf_device.return %1 : tensor<f32>
  }) : () -> tensor<f32>
  return %0 : tensor<f32>
}
