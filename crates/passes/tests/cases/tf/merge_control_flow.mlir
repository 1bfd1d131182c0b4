// RUN: --tf-merge-control-flow
func.func @users_move_after(%p: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  %r = "tf_device.cluster"() ({
    %0, %1 = "tf.IfRegion"(%p) ({
      %n = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
      "tf.Yield"(%n, %x) : (tensor<f32>, tensor<f32>) -> ()
    }, {
      "tf.Yield"(%x, %x) : (tensor<f32>, tensor<f32>) -> ()
    }) {is_stateless = true, _a, device = "d"} : (tensor<i1>) -> (tensor<f32>, tensor<f32>)
    %2 = "tf.Abs"(%1) : (tensor<f32>) -> tensor<f32>
    %3 = "tf.Exp"(%x) : (tensor<f32>) -> tensor<f32>
    %4 = "tf.AddV2"(%2, %3) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %5 = "tf.IfRegion"(%p) ({
      %s = "tf.AddV2"(%0, %3) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "tf.Yield"(%s) : (tensor<f32>) -> ()
    }, {
      "tf.Yield"(%0) : (tensor<f32>) -> ()
    }) {is_stateless = true, _b, _then_func_name = "t"} : (tensor<i1>) -> tensor<f32>
    %6 = "tf.AddV2"(%4, %5) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tf_device.return %6 : tensor<f32>
  }) : () -> tensor<f32>
  return %r : tensor<f32>
}

// -----

func.func @outside_a_cluster(%p: tensor<i1>) {
  "tf.IfRegion"(%p) ({
    "tf.A"() : () -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i1>) -> ()
  "tf.IfRegion"(%p) ({
    "tf.B"() : () -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i1>) -> ()
  return
}

// -----

func.func @effect_between(%p: tensor<i1>) {
  "tf_device.cluster"() ({
    "tf.IfRegion"(%p) ({
      "tf.A"() : () -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    "tf.C"() : () -> ()
    "tf.IfRegion"(%p) ({
      "tf.B"() : () -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @effect_follows_only_the_first(%p: tensor<i1>, %a: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    "tf.IfRegion"(%p) ({
      "tf.A"() : () -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    "tf.C"() : () -> ()
    "tf.D"() : () -> ()
    "tf.IfRegion"(%p) ({
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = true} : (tensor<i1>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @independent_variables(%p: tensor<i1>, %x: tensor<f32>) {
  %a = "tf.VarHandleOp"() {container = "", shared_name = "a"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %b = "tf.VarHandleOp"() {container = "", shared_name = "b"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  "tf_device.cluster"() ({
    "tf.IfRegion"(%p) ({
      "tf.AssignVariableOp"(%a, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.IfRegion"(%p) ({
      "tf.AssignVariableOp"(%b, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @nested_branches(%p: tensor<i1>, %q: tensor<i1>) {
  "tf_device.cluster"() ({
    "tf.IfRegion"(%p) ({
      "tf.IfRegion"(%q) ({
        "tf.A"() : () -> ()
        "tf.Yield"() : () -> ()
      }, {
        "tf.Yield"() : () -> ()
      }) {is_stateless = false} : (tensor<i1>) -> ()
      "tf.IfRegion"(%q) ({
        "tf.B"() : () -> ()
        "tf.Yield"() : () -> ()
      }, {
        "tf.Yield"() : () -> ()
      }) {is_stateless = false} : (tensor<i1>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    "tf.IfRegion"(%p) ({
      "tf.IfRegion"(%q) ({
        "tf.C"() : () -> ()
        "tf.Yield"() : () -> ()
      }, {
        "tf.Yield"() : () -> ()
      }) {is_stateless = false} : (tensor<i1>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @equal_predicates(%p: tensor<i1>) {
  "tf_device.cluster"() ({
    %q = "tf.Identity"(%p) : (tensor<i1>) -> tensor<i1>
    %s = "tf.Identity"(%p) : (tensor<i1>) -> tensor<i1>
    %t = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
    %u = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
    "tf.IfRegion"(%q) ({
      "tf.A"() : () -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    "tf.IfRegion"(%s) ({
      "tf.B"() : () -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    "tf.IfRegion"(%p) ({
      "tf.C"() : () -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    "tf.IfRegion"(%t) ({
      "tf.D"() : () -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    "tf.IfRegion"(%u) ({
      "tf.E"() : () -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @three_with_users_between(%p: tensor<i1>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    %0 = "tf.IfRegion"(%p) ({
      %n = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
      "tf.Yield"(%n) : (tensor<f32>) -> ()
    }, {
      "tf.Yield"(%x) : (tensor<f32>) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
    %a = "tf.Abs"(%0) : (tensor<f32>) -> tensor<f32>
    %1 = "tf.IfRegion"(%p) ({
      %n = "tf.Exp"(%0) : (tensor<f32>) -> tensor<f32>
      "tf.Yield"(%n) : (tensor<f32>) -> ()
    }, {
      "tf.Yield"(%x) : (tensor<f32>) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
    %b = "tf.Abs"(%1) : (tensor<f32>) -> tensor<f32>
    %c = "tf.Sin"(%0) : (tensor<f32>) -> tensor<f32>
    %2 = "tf.IfRegion"(%p) ({
      %n = "tf.Log"(%x) : (tensor<f32>) -> tensor<f32>
      "tf.Yield"(%n) : (tensor<f32>) -> ()
    }, {
      "tf.Yield"(%1) : (tensor<f32>) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
    %d = "tf.Abs"(%2) : (tensor<f32>) -> tensor<f32>
    %3 = "tf.IfRegion"(%p) ({
      "tf.Yield"(%b) : (tensor<f32>) -> ()
    }, {
      "tf.Yield"(%x) : (tensor<f32>) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
    %4 = "tf.IfRegion"(%p) ({
      "tf.Yield"(%0) : (tensor<f32>) -> ()
    }, {
      "tf.Yield"(%3) : (tensor<f32>) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
    "tf.Use"(%a, %c, %d, %4) : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @result_used_in_a_nested_branch(%p: tensor<i1>, %q: tensor<i1>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    %0 = "tf.IfRegion"(%p) ({
      %n = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
      "tf.Yield"(%n) : (tensor<f32>) -> ()
    }, {
      "tf.Yield"(%x) : (tensor<f32>) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
    %1 = "tf.IfRegion"(%p) ({
      %m = "tf.IfRegion"(%q) ({
        "tf.Yield"(%0) : (tensor<f32>) -> ()
      }, {
        "tf.Yield"(%x) : (tensor<f32>) -> ()
      }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
      "tf.Yield"(%m) : (tensor<f32>) -> ()
    }, {
      "tf.Yield"(%x) : (tensor<f32>) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
    "tf.Use"(%1) : (tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
