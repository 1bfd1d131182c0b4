// RUN: --tf-device-decompose-resource-ops-in-cluster
func.func @reaches_callees(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    "tf.StatefulPartitionedCall"(%a, %x) {f = @outer, config = "", config_proto = "", executor_type = ""} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  "tf.AssignAddVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}
func.func private @outer(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "func.call"(%a, %x) {callee = @inner} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}
func.func private @inner(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  %k = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %n = "tf.Neg"(%k) : (tensor<f32>) -> tensor<f32>
  %dead = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  "tf.AssignSubVariableOp"(%a, %n) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.ResourceApplyAdagrad"(%a, %a, %x, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<f32>) -> ()
  return
}

// -----

func.func @only_decomposed_ops_change(%a: tensor<!tf_type.resource<tensor<f32>>>, %s: tensor<!tf_type.resource<tensor<4xf32>>>, %x: tensor<f32>, %i: tensor<i32>) -> (tensor<f32>, tensor<1xi32>) {
  %0, %1 = "tf_device.cluster"() ({
    %dead = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
    %same = "tf.AddV2"(%x, %zero) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %unused = "tf.ResourceGather"(%s, %i) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<i32>) -> tensor<f32>
    "tf.ResourceApplyGradientDescent"(%a, %one, %same) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<f32>) -> ()
    "tf.ResourceApplyAdagrad"(%a, %a, %x, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<f32>) -> ()
    "tf.AssignAddVariableOp"(%a, %zero) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    "tf.ResourceApplyFtrl"(%a, %a, %a, %x, %x, %x, %x, %one) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> ()
    "tf.ResourceApplyAdam"(%a, %a, %a, %x, %x, %x, %one, %x, %x, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> ()
    %shape = "tf.VariableShape"(%s) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<1xi32>
    "tf.ResourceScatterAdd"(%s, %i, %x) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<i32>, tensor<f32>) -> ()
    %g = "tf.ResourceGather"(%s, %i) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<i32>) -> tensor<f32>
    tf_device.return %g, %shape : tensor<f32>, tensor<1xi32>
  }) : () -> (tensor<f32>, tensor<1xi32>)
  return %0, %1 : tensor<f32>, tensor<1xi32>
}

// -----

func.func @random_state(%a: tensor<!tf_type.resource<tensor<3xi64>>>, %t: tensor<!tf_type.resource<tensor<2xi64>>>, %n: tensor<ui64>) -> (tensor<3xi64>, tensor<3xi64>) {
  %0, %1 = "tf_device.cluster"() ({
    %philox = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
    %threefry = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
    %p = "tf.RngReadAndSkip"(%a, %philox, %n) : (tensor<!tf_type.resource<tensor<3xi64>>>, tensor<i32>, tensor<ui64>) -> tensor<3xi64>
    %q = "tf.RngReadAndSkip"(%t, %threefry, %n) : (tensor<!tf_type.resource<tensor<2xi64>>>, tensor<i32>, tensor<ui64>) -> tensor<3xi64>
    tf_device.return %p, %q : tensor<3xi64>, tensor<3xi64>
  }) : () -> (tensor<3xi64>, tensor<3xi64>)
  return %0, %1 : tensor<3xi64>, tensor<3xi64>
}

// -----

func.func @gather_keeps_its_placement(%s: tensor<!tf_type.resource<tensor<4xf32>>>, %i: tensor<i32>) -> tensor<f32> {
  %0 = "tf_device.cluster"() ({
    %h = "tf.Identity"(%s) {_XlaSharding = "s"} : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<!tf_type.resource<tensor<4xf32>>>
    %g = "tf.ResourceGather"(%h, %i) {_xla_outside_compilation = "0", _XlaSharding = "t", _other, device = "d"} : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<i32>) -> tensor<f32>
    tf_device.return %g : tensor<f32>
  }) : () -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @sharded_variable(%s: tensor<!tf_type.resource<tensor<4xf32>>>, %i: tensor<i32>, %x: tensor<4xf32>) -> tensor<f32> {
  %0 = "tf_device.cluster"() ({
    %r = "tf.ReadVariableOp"(%s) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<4xf32>
    %q = "tf.XlaSharding"(%r) {_XlaSharding = "", sharding = ""} : (tensor<4xf32>) -> tensor<4xf32>
    "tf.Use"(%q) : (tensor<4xf32>) -> ()
    %g = "tf.ResourceGather"(%s, %i) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<i32>) -> tensor<f32>
    "tf.AssignAddVariableOp"(%s, %x) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
    tf_device.return %g : tensor<f32>
  }) : () -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @recursive_callee(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    "func.call"(%a, %x) {callee = @again} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @again(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf.AssignAddVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "func.call"(%a, %x) {callee = @again} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}

// -----

func.func @missing_callee(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    "tf.Use"() {f = @missing} : () -> ()
    tf_device.return
  }) : () -> ()
  return
}
