// RUN: --tf-region-control-flow-to-functional
func.func @nested_ops_get_numbered_names(%p: tensor<i1>, %i: tensor<i32>, %x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %k = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %j = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.IfRegion"(%p) ({
    %1 = "tf.IfRegion"(%p) ({
      %2 = "tf.AddV2"(%y, %j) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %3 = "tf.AddV2"(%2, %k) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "tf.Yield"(%3) : (tensor<f32>) -> ()
    }, {
      "tf.Yield"(%x) : (tensor<f32>) -> ()
    }) {is_stateless = false} : (tensor<i1>) -> tensor<f32>
    %4 = "tf.AddV2"(%1, %k) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.Yield"(%4) : (tensor<f32>) -> ()
  }, {
    %1 = "tf.IfRegion"(%p) ({
      "tf.Yield"(%k) : (tensor<f32>) -> ()
    }, {
      "tf.Yield"(%y) : (tensor<f32>) -> ()
    }) {is_stateless = false} : (tensor<i1>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }) {_then_func_name = "taken", _else_func_name = "taken", is_stateless = false} : (tensor<i1>) -> tensor<f32>
  %5 = "tf.CaseRegion"(%i) ({
    "tf.Yield"(%0) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%k) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<f32>) -> ()
  }) {device = "d", _u, other, is_stateless = false} : (tensor<i32>) -> tensor<f32>
  %6 = "tf.IfRegion"(%p) ({
    "tf.Yield"(%5) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%y) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<f32>
  return %6 : tensor<f32>
}
func.func @taken(%p: tensor<i1>) {
  "tf.IfRegion"(%p) ({
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i1>) -> ()
  return
}
func.func private @tf.IfRegion_then() {
  return
}

// -----

func.func @capture_order(%p: tensor<i1>, %x: tensor<f32>, %y: tensor<f32>, %z: tensor<f32>) -> tensor<f32> {
  %0 = "tf.IfRegion"(%p) ({
    "tf.Use"(%z) : (tensor<f32>) -> ()
    %1 = "tf_device.launch"() ({
      "tf.Use"(%y) : (tensor<f32>) -> ()
      tf_device.return %x : tensor<f32>
    }) {device = "d"} : () -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%z) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @loop_attributes(%p: tensor<i1>, %x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<f32>):
    "tf.Yield"(%p, %a) : (tensor<i1>, tensor<f32>) -> ()
  }, {
  ^bb0(%a: tensor<f32>):
    "tf.Yield"(%y) : (tensor<f32>) -> ()
  }) {parallel_iterations = 3, shape_invariant, _u, other, is_stateless = false} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @condition_changes_values(%p: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<f32>):
    %n = "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%p, %n) : (tensor<i1>, tensor<f32>) -> ()
  }, {
  ^bb0(%a: tensor<f32>):
    "tf.Yield"(%a) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @calls_with_other_arguments(%p: tensor<i1>, %x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %k = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.IfRegion"(%p) ({
    %1 = "func.call"(%x) {callee = @f} : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }, {
    %1 = "func.call"(%y) {callee = @f} : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<f32>
  %2 = "tf.IfRegion"(%p) ({
    %1 = "func.call"(%k) {callee = @f} : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }, {
    %1 = "func.call"(%k) {callee = @f} : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<f32>
  %3 = "tf.IfRegion"(%p) ({
    %1 = "func.call"(%x) {callee = @f} : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%x) : (tensor<f32>) -> ()
  }, {
    %1 = "func.call"(%x) {callee = @f} : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<f32>
  %4 = "tf.IfRegion"(%p) ({
    %c = "tf.Cast"(%y) : (tensor<f32>) -> tensor<i32>
    %1 = "func.call"(%x) {callee = @f} : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }, {
    %1 = "func.call"(%x) {callee = @f} : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @f(%x: tensor<f32>) -> tensor<f32>

// -----

func.func @shared_to_bool(%i: tensor<i32>, %x: tensor<f32>) -> tensor<i1> {
  %p = "tf.ToBool"(%i) : (tensor<i32>) -> tensor<i1>
  "tf.IfRegion"(%p) ({
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i1>) -> ()
  %q = "tf.ToBool"(%x) : (tensor<f32>) -> tensor<i1>
  "tf.IfRegion"(%q) ({
    "tf.Use"(%q) : (tensor<i1>) -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i1>) -> ()
  return %p : tensor<i1>
}

// -----

func.func @result_types_differ(%p: tensor<i1>, %x: tensor<4xf32>, %y: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.IfRegion"(%p) ({
    "tf.Yield"(%x) : (tensor<4xf32>) -> ()
  }, {
    "tf.Yield"(%y) : (tensor<*xf32>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<*xf32>
  %1 = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<*xf32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<*xf32>):
    "tf.Yield"(%x) : (tensor<4xf32>) -> ()
  }) {is_stateless = false} : (tensor<4xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

func.func @generator_captures(%x: tensor<f32>, %y: tensor<f32>) {
  %0 = "tf.GeneratorDatasetRegion"(%x) ({
  ^bb0(%a: tensor<f32>):
    "tf.Yield"(%a) : (tensor<f32>) -> ()
  }, {
  ^bb0(%a: tensor<f32>):
    %s = "tf.AddV2"(%a, %y) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.Yield"(%s) : (tensor<f32>) -> ()
  }, {
  ^bb0(%a: tensor<f32>):
    "tf.Yield"(%a) : (tensor<f32>) -> ()
  }) {operandSegmentSizes = array<i32: 1, 0, 0>, output_shapes = [#tf_type.shape<>], output_types = [f32], metadata = "m", _u} : (tensor<f32>) -> tensor<!tf_type.variant>
  return
}
