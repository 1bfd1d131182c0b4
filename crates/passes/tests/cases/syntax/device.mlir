// RUN: --mlir-print-local-scope
// Ops with regions.
!t = tensor<f32>
func.func @f(%x: !t, %y: !t) {
  %l = "tf_device.launch"() ({
    %c = "tf_device.cluster"() ({
      %a = "tf.Abs"(%x) : (!t) -> !t
      tf_device.return %a : !t
    }) {policy = "p"} : () -> (!t)
    tf_device.return %c : !t
  }) {device = "A"} : () -> (!t)
  %o = "tf_device.parallel_execute"() ({
    tf_device.return %l : !t
  }, {
    tf_device.return
  }) : () -> (!t)
  %r:4 = tf_device.replicate(%x as %p: !t, [%x, %y] as %i: !t) {n = 2 : i32, devices = {CORE = ["A", "B"]}} {
    "tf.A"() : () -> ()
    tf_device.return %p, %i : !t, !t
  }
  tf_device.replicate {n = 3 : i32} {
  }
  return
}
// -----
// Calls, and ops between hosts.
!t = tensor<f32>
func.func @f(%x: !t) {
  %a = "tf_device.launch_func"(%x) {device = "A", func = @g} : (!t) -> !t
  %b = "tf_device.cluster_func"(%a) {func = @g} : (!t) -> (!t)
  %c = tf_device.remote_run "/job:w" @g(%b) : (!t) -> !t
  tf_device.send %c "key" "/job:w" : !t
  %d = tf_device.receive "key" "/job:w" : !t
  return
}
func.func @g(%x: !t) -> (!t) {
  return %x : !t
}
// -----
// Error: a launch with no device.
func.func @f() {
  "tf_device.launch"() ({
    tf_device.return
  }) : () -> ()
  return
}
// -----
// Error: a cluster with another terminator.
func.func @f() {
  "tf_device.cluster"() ({
    "tf.Yield"() : () -> ()
  }) : () -> ()
  return
}
// -----
// Error: a parallel_execute with no region.
func.func @f() {
  "tf_device.parallel_execute"() : () -> ()
  return
}
// -----
// Error: a parallel_execute with the wrong results.
!t = tensor<f32>
!i = tensor<i32>
func.func @f(%x: !t) {
  %o = "tf_device.parallel_execute"() ({
    tf_device.return %x : !t
  }) : () -> (!i)
  return
}
// -----
// Error: one replica.
func.func @f() {
  tf_device.replicate {n = 1 : i32} {
    "tf.A"() : () -> ()
    tf_device.return
  }
  return
}
// -----
// Error: too few values for an input.
!t = tensor<f32>
func.func @f(%x: !t) {
  tf_device.replicate([%x, %x] as %i: !t) {n = 3 : i32} {
    "tf.A"() : () -> ()
    tf_device.return
  }
  return
}
// -----
// Error: too few devices.
func.func @f() {
  tf_device.replicate {n = 2 : i32, devices = {CORE = ["A"]}} {
    "tf.A"() : () -> ()
    tf_device.return
  }
  return
}
// -----
// Error: too few results.
!t = tensor<f32>
func.func @f(%x: !t) {
  %r = "tf_device.replicate"() ({
    tf_device.return %x : !t
  }) {n = 2 : i32, operandSegmentSizes = array<i32: 0, 0>} : () -> !t
  return
}
// -----
// Error: a call of no function.
!t = tensor<f32>
func.func @f(%x: !t) {
  %b = "tf_device.cluster_func"(%x) {func = @missing} : (!t) -> (!t)
  return
}
// -----
// Error: a launch_func with no device.
!t = tensor<f32>
func.func @f(%x: !t) {
  %a = "tf_device.launch_func"(%x) {func = @g} : (!t) -> !t
  return
}
func.func @g(%x: !t) -> (!t) {
  return %x : !t
}
// -----
// Error: a remote run with no host.
!t = tensor<f32>
func.func @f(%x: !t) {
  %a = "tf_device.remote_run"(%x) {callee = @g} : (!t) -> !t
  return
}
func.func @g(%x: !t) -> (!t) {
  return %x : !t
}
// -----
// Error: a send with no key.
!t = tensor<f32>
func.func @f(%x: !t) {
  "tf_device.send"(%x) {dst_host = "/job:w"} : (!t) -> ()
  return
}
// -----
// Error: a receive with no host.
!t = tensor<f32>
func.func @f() {
  %a = "tf_device.receive"() {key = "key"} : () -> !t
  return
}
