// RUN: --tf-resource-op-lifting
func.func @order_of_reads_and_writes(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %c: tensor<!tf_type.resource<tensor<f32>>>, %d: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    "tf.AssignVariableOp"(%c, %x) {_c = 1} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    %0 = "tf.ReadVariableOp"(%b) {_b = 1, device = "d"} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %1 = "tf.ReadVariableOp"(%a) {_a = 1} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %2 = "tf.ReadVariableOp"(%c) {_c = 2} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %6 = "tf.ReadVariableOp"(%a) {_a = 2} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %3 = "tf.AddV2"(%0, %1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.AssignVariableOp"(%a, %3) {_a = 3, validate_shape = true} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    %4 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %5 = "tf.Use"(%4, %2, %6) : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.AssignVariableOp"(%a, %5) {_a = 4} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    "tf.AssignVariableOp"(%d, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    %7 = "tf.ReadVariableOp"(%d) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %8 = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Use"(%7, %8) : (tensor<f32>, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @dead_ops_and_identities_go(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) -> tensor<f32> {
  %dead = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  %o = "tf.Identity"(%x) : (tensor<f32>) -> tensor<f32>
  %h = "tf.Identity"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %0 = "tf_device.cluster"() ({
    %1, %2 = "tf.IdentityN"(%h, %o) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>)
    %3 = "tf.ReadVariableOp"(%1) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %4 = "tf.Identity"(%3) {_XlaSharding = "s"} : (tensor<f32>) -> tensor<*xf32>
    %n = "tf.Neg"(%3) : (tensor<f32>) -> tensor<f32>
    %m = "tf.Neg"(%n) : (tensor<f32>) -> tensor<f32>
    %5 = "tf.Use"(%4, %2) : (tensor<*xf32>, tensor<f32>) -> tensor<f32>
    tf_device.return %5 : tensor<f32>
  }) : () -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @without_a_cluster(%x: tensor<f32>, %a: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>) -> tensor<f32> {
  %dead = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  %r = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %0 = "tf.Identity"(%x) : (tensor<f32>) -> tensor<f32>
  %i = "tf.VarIsInitializedOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1>
  "tf.Use"(%i) : (tensor<i1>) -> ()
  %h = "tf.IfRegion"(%p) ({
    %j = "tf.Identity"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
    "tf.Yield"(%j) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
  }, {
    "tf.Yield"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.Use"(%h) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
  return %0 : tensor<f32>
}

// -----

func.func @write_in_one_branch(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    "tf.IfRegion"(%p) ({
      "tf.AssignVariableOp"(%b, %x) {_w = 1} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      %0 = "tf.ReadVariableOp"(%a) {_r = 1} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
      "tf.Use"(%0) : (tensor<f32>) -> ()
      "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      "tf.Yield"() : () -> ()
    }) {_kept = 1, is_stateless = false} : (tensor<i1>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @loop_captures(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %c: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    %w = "tf.WhileRegion"(%x) ({
    ^bb0(%y: tensor<f32>):
      %0 = "tf.ReadVariableOp"(%c) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
      %1 = "tf.Less"(%0, %y) : (tensor<f32>, tensor<f32>) -> tensor<i1>
      "tf.Yield"(%1) : (tensor<i1>) -> ()
    }, {
    ^bb0(%y: tensor<f32>):
      "tf.AssignVariableOp"(%b, %y) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
      "tf.AssignVariableOp"(%a, %y) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      "tf.Yield"(%0) : (tensor<f32>) -> ()
    }) {is_stateless = false} : (tensor<f32>) -> tensor<f32>
    "tf.Use"(%w) : (tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @condition_writes(%a: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    "tf.WhileRegion"() ({
      "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : () -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @condition_forwards_its_arguments(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    %w, %h = "tf.WhileRegion"(%x, %b) ({
    ^bb0(%y: tensor<f32>, %g: tensor<!tf_type.resource<tensor<f32>>>):
      "tf.Yield"(%p, %y, %g) : (tensor<i1>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) -> ()
    }, {
    ^bb0(%y: tensor<f32>, %g: tensor<!tf_type.resource<tensor<f32>>>):
      "tf.AssignVariableOp"(%a, %y) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      "tf.Yield"(%y, %g) : (tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) -> ()
    }) {is_stateless = false} : (tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>)
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @other_user_in_a_branch(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    %r = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %s = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Use"(%r, %s) : (tensor<f32>, tensor<f32>) -> ()
    "tf.IfRegion"(%p) ({
      "tf.Use"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
      "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.AssignVariableOp"(%b, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    %t = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Use"(%t) : (tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @inside_a_launch(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    %r = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Use"(%r) : (tensor<f32>) -> ()
    "tf_device.launch"() ({
      %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
      %1 = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
      %2 = "tf.Identity"(%1) : (tensor<f32>) -> tensor<f32>
      "tf.Use"(%0, %2) : (tensor<f32>, tensor<f32>) -> ()
      tf_device.return
    }) {device = "d"} : () -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @types_differ(%a: tensor<!tf_type.resource>, %b: tensor<!tf_type.resource<tensor<4xf32>>>, %c: tensor<!tf_type.resource>, %x: tensor<4xf32>, %y: tensor<*xf32>, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource>) -> tensor<*xf32>
    %1 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource>) -> tensor<?xf32>
    "tf.Use"(%0, %1) : (tensor<*xf32>, tensor<?xf32>) -> ()
    "tf.AssignVariableOp"(%b, %y) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<*xf32>) -> ()
    %2 = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<4xf32>
    "tf.Use"(%2) : (tensor<4xf32>) -> ()
    "tf.AssignVariableOp"(%c, %x) : (tensor<!tf_type.resource>, tensor<4xf32>) -> ()
    "tf.AssignVariableOp"(%c, %y) : (tensor<!tf_type.resource>, tensor<*xf32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @types_differ_in_regions(%a: tensor<!tf_type.resource>, %b: tensor<!tf_type.resource<tensor<4xf32>>>, %x: tensor<4xf32>, %y: tensor<*xf32>, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    "tf.IfRegion"(%p) ({
      "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource>, tensor<4xf32>) -> ()
      "tf.AssignVariableOp"(%b, %y) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<*xf32>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.AssignVariableOp"(%a, %y) : (tensor<!tf_type.resource>, tensor<*xf32>) -> ()
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    "tf.WhileRegion"() ({
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, {
      "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource>, tensor<4xf32>) -> ()
      "tf.AssignVariableOp"(%b, %y) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<*xf32>) -> ()
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : () -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @local_variables(%x: tensor<f32>, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    %a = "tf.MlirLocalVarOp"() : () -> tensor<!tf_type.resource<tensor<f32>>>
    %b = "tf.MlirLocalVarOp"() : () -> tensor<!tf_type.resource<tensor<f32>>>
    %c = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
    %e = "tf.MlirLocalVarOp"() : () -> tensor<!tf_type.resource<tensor<f32>>>
    "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    "tf.AssignVariableOp"(%c, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    %0 = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %1 = "tf.ReadVariableOp"(%c) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.AssignVariableOp"(%b, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    "tf.AssignVariableOp"(%e, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    "tf.Use"(%e) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
    %3 = "tf.ReadVariableOp"(%e) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.IfRegion"(%p) ({
      "tf.AssignVariableOp"(%a, %0) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    %2 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Use"(%1, %2, %3) : (tensor<f32>, tensor<f32>, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @branches_return_different_resources(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    %h = "tf.IfRegion"(%p) ({
      "tf.Yield"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
    }, {
      "tf.Yield"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
    }) {is_stateless = false} : (tensor<i1>) -> tensor<!tf_type.resource<tensor<f32>>>
    %0 = "tf.ReadVariableOp"(%h) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Use"(%0) : (tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @unused_result_needs_no_source(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    %h, %n = "tf.IfRegion"(%p) ({
      "tf.Use"() : () -> ()
      "tf.Yield"(%a, %p) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<i1>) -> ()
    }, {
      "tf.Yield"(%b, %p) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<i1>) -> ()
    }) {is_stateless = false} : (tensor<i1>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<i1>)
    %g, %m = "tf.If"(%p, %a, %b) {then_branch = @first, else_branch = @second, is_stateless = false} : (tensor<i1>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>)
    tf_device.return
  }) : () -> ()
  return
}
func.func private @first(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) {
  %0 = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %a, %0 : tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>
}
func.func private @second(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) {
  %0 = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %b, %0 : tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>
}

// -----

func.func @loop_swaps_resources(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    %h, %g = "tf.WhileRegion"(%a, %b) ({
    ^bb0(%c: tensor<!tf_type.resource<tensor<f32>>>, %d: tensor<!tf_type.resource<tensor<f32>>>):
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, {
    ^bb0(%c: tensor<!tf_type.resource<tensor<f32>>>, %d: tensor<!tf_type.resource<tensor<f32>>>):
      "tf.Use"(%c) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
      "tf.Yield"(%d, %c) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> ()
    }) {is_stateless = false} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>)
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @functional_loop(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %c: tensor<!tf_type.resource<tensor<f32>>>, %d: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    %0, %1, %2, %3, %4 = "tf.While"(%a, %x, %b, %c, %d) {cond = @cond, body = @body, output_shapes = [#tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>], _k = 1, is_stateless = false} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>)
    %5 = "tf.ReadVariableOp"(%2) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Use"(%1, %5) : (tensor<f32>, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @cond(%a: tensor<!tf_type.resource<tensor<f32>>> {tf.a}, %x: tensor<f32> {tf.x}, %b: tensor<!tf_type.resource<tensor<f32>>>, %c: tensor<!tf_type.resource<tensor<f32>>> {tf.c}, %d: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1> {
  %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %1 = "tf.Less"(%0, %x) : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %1 : tensor<i1>
}
func.func private @body(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>, %b: tensor<!tf_type.resource<tensor<f32>>> {tf.b}, %c: tensor<!tf_type.resource<tensor<f32>>>, %d: tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) {
  "tf.AssignVariableOp"(%b, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.Use"(%d) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
  return %a, %x, %b, %c, %d : tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>
}

// -----

func.func @functional_branches(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %c: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    %h = "tf.If"(%p, %a, %b, %c, %x) {then_branch = @then, else_branch = @else, _k = 1, is_stateless = false} : (tensor<i1>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> tensor<!tf_type.resource<tensor<f32>>>
    %0 = "tf.ReadVariableOp"(%h) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Use"(%0) : (tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @then(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %c: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) -> tensor<!tf_type.resource<tensor<f32>>> {
  "tf.AssignVariableOp"(%c, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%b, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return %a : tensor<!tf_type.resource<tensor<f32>>>
}
func.func private @else(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %c: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) -> tensor<!tf_type.resource<tensor<f32>>> {
  "tf.AssignVariableOp"(%c, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return %a : tensor<!tf_type.resource<tensor<f32>>>
}

// -----

func.func @nested_calls(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %c: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    %h, %0 = "tf.StatefulPartitionedCall"(%a, %b, %c, %x) {f = @outer, _k = 1, config = "", config_proto = "", executor_type = ""} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>)
    %1 = "tf.ReadVariableOp"(%h) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Use"(%0, %1) : (tensor<f32>, tensor<f32>) -> ()
    %2 = "tf.PartitionedCall"(%x) {f = @plain, config = "", config_proto = "", executor_type = ""} : (tensor<f32>) -> tensor<f32>
    %3 = "func.call"(%a) {callee = @direct} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.Use"(%2, %3) : (tensor<f32>, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @outer(%a: tensor<!tf_type.resource<tensor<f32>>> {tf.a}, %b: tensor<!tf_type.resource<tensor<f32>>>, %c: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32> {tf.x}) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) {
  "tf.StatefulPartitionedCall"(%c, %x) {f = @inner, config = "", config_proto = "", executor_type = ""} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return %b, %x : tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>
}
func.func private @inner(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %1 = "tf.AddV2"(%0, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%a, %1) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}
func.func private @plain(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Identity"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @direct(%a: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32> {
  %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %1 = "tf.Identity"(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// -----

func.func @callee_keeps_a_resource(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    "tf.StatefulPartitionedCall"(%a, %b, %x) {f = @callee, config = "", config_proto = "", executor_type = ""} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @callee(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf.Use"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
  "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%b, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}

// -----

func.func @cluster_returns_a_resource(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) -> tensor<!tf_type.resource<tensor<f32>>> {
  %0 = "tf_device.cluster"() ({
    "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    tf_device.return %a : tensor<!tf_type.resource<tensor<f32>>>
  }) : () -> tensor<!tf_type.resource<tensor<f32>>>
  return %0 : tensor<!tf_type.resource<tensor<f32>>>
}

// -----

func.func @casts_of_resources(%a: tensor<!tf_type.resource<tensor<4xf32>>>, %x: tensor<4xf32>) {
  %o = "tf.Cast"(%a) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<!tf_type.resource>
  "tf.Use"(%o) : (tensor<!tf_type.resource>) -> ()
  "tf_device.cluster"() ({
    %h = "tf.Cast"(%a) : (tensor<!tf_type.resource<tensor<4xf32>>>) -> tensor<!tf_type.resource>
    %0 = "tf.ReadVariableOp"(%h) : (tensor<!tf_type.resource>) -> tensor<*xf32>
    %c = "tf.Cast"(%x) : (tensor<4xf32>) -> tensor<4xf32>
    %k = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %n = "tf.Neg"(%k) : (tensor<f32>) -> tensor<f32>
    %d = "tf.Cast"(%x) : (tensor<4xf32>) -> tensor<*xf32>
    "tf.Use"(%0, %c, %n, %d) : (tensor<*xf32>, tensor<4xf32>, tensor<f32>, tensor<*xf32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @same_variable_twice(%a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    "tf.If"(%p, %a, %a, %x) {then_branch = @then, else_branch = @else, is_stateless = false} : (tensor<i1>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @then(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %0 = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  "tf.Use"(%0) : (tensor<f32>) -> ()
  return
}
func.func private @else(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  return
}

// -----

func.func @control_flow_outside_the_cluster(%a: tensor<!tf_type.resource<tensor<f32>>>, %p: tensor<i1>, %x: tensor<f32>) {
  %w = "tf.WhileRegion"(%a) ({
  ^bb0(%h: tensor<!tf_type.resource<tensor<f32>>>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%h: tensor<!tf_type.resource<tensor<f32>>>):
    "tf_device.cluster"() ({
      "tf.AssignVariableOp"(%h, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      tf_device.return
    }) : () -> ()
    %i = "tf.Identity"(%h) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
    "tf.Yield"(%i) : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
  }) {is_stateless = false} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.StatefulPartitionedCall"(%w) {f = @callee, config = "", config_proto = "", executor_type = ""} : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
  return
}
func.func private @callee(%a: tensor<!tf_type.resource<tensor<f32>>>) {
  %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %1 = "tf.Identity"(%0) : (tensor<f32>) -> tensor<f32>
  "tf.Use"(%1) : (tensor<f32>) -> ()
  return
}

// -----

func.func @declared_callee(%a: tensor<!tf_type.resource<tensor<f32>>>) {
  "tf_device.cluster"() ({
    "tf.StatefulPartitionedCall"(%a) {f = @callee, config = "", config_proto = "", executor_type = ""} : (tensor<!tf_type.resource<tensor<f32>>>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @callee(%a: tensor<!tf_type.resource<tensor<f32>>>)
