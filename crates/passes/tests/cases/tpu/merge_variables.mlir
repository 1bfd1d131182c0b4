// RUN: --tf-tpu-merge-variables-with-execute
// Each core takes the variable on its own device.
!t = tensor<f32>
!k = tensor<3x!tf_type.string>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %key: !k, %v: !r {tf.device = "TPU:0"}, %w: !r {tf.device = "TPU:1"}) -> (!t) {
  %a = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %b = "tf.ReadVariableOp"(%w) : (!r) -> !t
  %o:3 = "tf_device.parallel_execute"() ({
    %l:2 = "tf_device.launch"() ({
      %e:2 = "tf.TPUExecute"(%a, %b, %key) : (!t, !t, !k) -> (!t, !t)
      tf_device.return %e#0, %e#1 : !t, !t
    }) {device = "TPU:0"} : () -> (!t, !t)
    tf_device.return %l#0, %l#1 : !t, !t
  }, {
    %l:1 = "tf_device.launch"() ({
      %e:1 = "tf.TPUExecute"(%a, %b, %key) : (!t, !t, !k) -> (!t)
      tf_device.return %e#0 : !t
    }) {device = "TPU:1"} : () -> (!t)
    tf_device.return %l : !t
  }) : () -> (!t, !t, !t)
  "tf.AssignVariableOp"(%v, %o#1) : (!r, !t) -> ()
  "tf.AssignVariableOp"(%w, %o#2) : (!r, !t) -> ()
  return %o#0 : !t
}
// -----
// In a replica the device does not matter, but a use in between does.
!t = tensor<f32>
!k = tensor<3x!tf_type.string>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %key: !k, %v: !r {tf.device = "TPU:0"}, %w: !r {tf.device = "TPU:1"}) {
  tf_device.replicate([%v, %w] as %r: !r) {n = 2 : i32} {
    %a = "tf.ReadVariableOp"(%r) : (!r) -> !t
    %o:1 = "tf_device.launch"() ({
      %e:1 = "tf.TPUExecute"(%a, %key) : (!t, !k) -> (!t)
      tf_device.return %e#0 : !t
    }) {device = "CORE"} : () -> (!t)
    "tf.Peek"(%r) : (!r) -> ()
    "tf.AssignVariableOp"(%r, %o) : (!r, !t) -> ()
    tf_device.return
  }
  return
}
// -----
// A handle of unknown origin is not merged.
!t = tensor<f32>
!k = tensor<3x!tf_type.string>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %key: !k, %v: !r {tf.device = "TPU:0"}, %w: !r {tf.device = "TPU:1"}) {
  %u = "tf.Handle"() {device = "TPU:0"} : () -> !r
  %a = "tf.ReadVariableOp"(%u) : (!r) -> !t
  %o:1 = "tf_device.launch"() ({
    %e:1 = "tf.TPUExecute"(%a, %key) : (!t, !k) -> (!t)
    tf_device.return %e#0 : !t
  }) {device = "TPU:0"} : () -> (!t)
  "tf.AssignVariableOp"(%u, %o) : (!r, !t) -> ()
  return
}
// -----
// A variable that is read twice since the first read for the program is not merged.
!t = tensor<f32>
!k = tensor<3x!tf_type.string>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %key: !k, %v: !r {tf.device = "TPU:0"}, %w: !r {tf.device = "TPU:1"}, %u: !r {tf.device = "TPU:0"}) {
  %a = "tf.ReadVariableOp"(%u) : (!r) -> !t
  %seen = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %b = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %o:1 = "tf_device.launch"() ({
    %e:1 = "tf.TPUExecute"(%a, %b, %key) : (!t, !t, !k) -> (!t)
    tf_device.return %e#0 : !t
  }) {device = "TPU:0"} : () -> (!t)
  return
}
// -----
// Two programs update one variable in turn.
!t = tensor<f32>
!k = tensor<3x!tf_type.string>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %key: !k, %v: !r {tf.device = "TPU:0"}, %w: !r {tf.device = "TPU:1"}) {
  %a = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %o:1 = "tf_device.launch"() ({
    %e:1 = "tf.TPUExecute"(%a, %key) : (!t, !k) -> (!t)
    tf_device.return %e#0 : !t
  }) {device = "TPU:0"} : () -> (!t)
  "tf.AssignVariableOp"(%v, %o) : (!r, !t) -> ()
  %b = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %q:1 = "tf_device.launch"() ({
    %e:1 = "tf.TPUExecute"(%b, %key) : (!t, !k) -> (!t)
    tf_device.return %e#0 : !t
  }) {device = "TPU:0"} : () -> (!t)
  "tf.AssignVariableOp"(%v, %q) : (!r, !t) -> ()
  return
}
// -----
// Error: a handle that is not a merged variable.
!t = tensor<f32>
!k = tensor<3x!tf_type.string>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %key: !k, %v: !r {tf.device = "TPU:0"}, %w: !r {tf.device = "TPU:1"}) {
  %a = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %o:1 = "tf_device.launch"() ({
    %e:1 = "tf.TPUExecute"(%a, %w, %key) : (!t, !r, !k) -> (!t)
    tf_device.return %e#0 : !t
  }) {device = "TPU:0"} : () -> (!t)
  return
}
