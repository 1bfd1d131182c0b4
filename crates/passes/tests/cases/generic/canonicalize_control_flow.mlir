// RUN: --canonicalize

func.func private @first(tensor<f32>) -> tensor<f32>
func.func private @second(tensor<f32>) -> tensor<f32>
func.func @known_choices(%x: tensor<f32>, %p: tensor<i1>) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %yes = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %far = "tf.Const"() {value = dense<7> : tensor<i32>} : () -> tensor<i32>
  "tf.Assert"(%yes, %x) : (tensor<i1>, tensor<f32>) -> ()
  %0 = "tf.If"(%yes, %x) {then_branch = @first, else_branch = @second, is_stateless = false, _kept} : (tensor<i1>, tensor<f32>) -> tensor<f32>
  %1 = "tf.Case"(%far, %x) {branches = [@first, @second], is_stateless = true} : (tensor<i32>, tensor<f32>) -> tensor<f32>
  %2 = "tf.If"(%p, %x) {then_branch = @first, else_branch = @second, is_stateless = true, output_shapes = []} : (tensor<i1>, tensor<f32>) -> tensor<f32>
  return %0, %1, %2 : tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

func.func @known_region(%x: tensor<?xf32>) -> tensor<2xf32> {
  %no = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
  %0 = "tf.IfRegion"(%no) ({
    "tf.Yield"(%x) : (tensor<?xf32>) -> ()
  }, {
    %1 = "tf.Abs"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    "tf.Yield"(%1) : (tensor<?xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @common_result(%x: tensor<f32>, %y: tensor<f32>, %i: tensor<i32>) -> (tensor<f32>, tensor<f32>) {
  %0:2 = "tf.CaseRegion"(%i) ({
    %1 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%x, %1) : (tensor<f32>, tensor<f32>) -> ()
  }, {
    "tf.Yield"(%x, %y) : (tensor<f32>, tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<i32>) -> (tensor<f32>, tensor<f32>)
  return %0#0, %0#1 : tensor<f32>, tensor<f32>
}

// -----

func.func @outer_values_differ(%x: tensor<f32>, %y: tensor<f32>, %p: tensor<i1>) -> (tensor<f32>, tensor<f32>) {
  %0:2 = "tf.IfRegion"(%p) ({
    "tf.Yield"(%x, %x) : (tensor<f32>, tensor<f32>) -> ()
  }, {
    "tf.Yield"(%x, %y) : (tensor<f32>, tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> (tensor<f32>, tensor<f32>)
  return %0#0, %0#1 : tensor<f32>, tensor<f32>
}

// -----

func.func @invariant_and_cast(%limit: tensor<f32>, %x: tensor<2xf32>) -> (tensor<f32>, tensor<*xf32>) {
  %0:2 = "tf.WhileRegion"(%limit, %x) ({
  ^cond(%l: tensor<f32>, %y: tensor<*xf32>):
    %go = "tf.Check"(%l, %y) : (tensor<f32>, tensor<*xf32>) -> tensor<i1>
    "tf.Yield"(%go, %l, %y) : (tensor<i1>, tensor<f32>, tensor<*xf32>) -> ()
  }, {
  ^body(%l: tensor<f32>, %y: tensor<*xf32>):
    %same = "tf.Identity"(%l) : (tensor<f32>) -> tensor<f32>
    %next = "tf.Step"(%y) : (tensor<*xf32>) -> tensor<*xf32>
    "tf.Yield"(%same, %next) : (tensor<f32>, tensor<*xf32>) -> ()
  }) {is_stateless = false} : (tensor<f32>, tensor<2xf32>) -> (tensor<f32>, tensor<*xf32>)
  return %0#0, %0#1 : tensor<f32>, tensor<*xf32>
}

// -----

func.func @only_strings_leave_a_cluster(%x: tensor<f32>, %s: tensor<!tf_type.string>) -> (tensor<f32>, tensor<!tf_type.string>) {
  %0:2 = "tf_device.cluster"() ({
    tf_device.return %x, %s : tensor<f32>, tensor<!tf_type.string>
  }) : () -> (tensor<f32>, tensor<!tf_type.string>)
  return %0#0, %0#1 : tensor<f32>, tensor<!tf_type.string>
}

// -----

func.func @blocks_are_joined(%x: tensor<f32>) -> tensor<f32> {
  %yes = arith.constant true
  cf.cond_br %yes, ^taken(%x : tensor<f32>), ^other
^other:
  return %x : tensor<f32>
^taken(%y: tensor<f32>):
  %0 = "tf.Abs"(%y) : (tensor<f32>) -> tensor<f32>
  cf.br ^end(%0 : tensor<f32>)
^end(%z: tensor<f32>):
  return %z : tensor<f32>
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@idle, @busy]} : () -> ()
  func.func @idle() attributes {tf_saved_model.exported_names = ["idle"]} {
    "tf.NoOp"() : () -> ()
    return
  }
  func.func @busy() attributes {tf_saved_model.exported_names = ["busy"]} {
    "tf.Work"() : () -> ()
    return
  }
}

// -----

// A value passes out of a region only if its users can take its type.
func.func @main(%x: tensor<*xf32>, %s: tensor<*x!tf_type.string>) -> (tensor<f32>, tensor<f32>, tensor<!tf_type.string>) {
  %kept = "tf_device.launch"() ({
    tf_device.return %x : tensor<*xf32>
  }) {device = "a"} : () -> tensor<f32>
  %passed = "tf_device.launch"() ({
    tf_device.return %x : tensor<*xf32>
  }) {device = "b"} : () -> tensor<f32>
  %y = "tf.Work"(%passed) : (tensor<f32>) -> tensor<f32>
  %text = "tf_device.cluster"() ({
    tf_device.return %s : tensor<*x!tf_type.string>
  }) : () -> tensor<!tf_type.string>
  return %kept, %y, %text : tensor<f32>, tensor<f32>, tensor<!tf_type.string>
}

// -----

// A known case keeps the effects of its branch. One without any is dropped.
func.func @known_cases(%v: tensor<!tf_type.resource>, %x: tensor<f32>) {
  %first = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  "tf.Case"(%first, %v, %x) {branches = [@writes, @idles], is_stateless = false} : (tensor<i32>, tensor<!tf_type.resource>, tensor<f32>) -> ()
  "tf.Case"(%first, %v, %x) {branches = [@idles, @writes], is_stateless = false} : (tensor<i32>, tensor<!tf_type.resource>, tensor<f32>) -> ()
  return
}
func.func private @writes(%v: tensor<!tf_type.resource>, %x: tensor<f32>) {
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<f32>) -> ()
  return
}
func.func private @idles(%v: tensor<!tf_type.resource>, %x: tensor<f32>) {
  return
}
