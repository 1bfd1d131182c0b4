// RUN: --tf-tpu-parallel-execute-sink-resource-write
// A write stays if its value has another use, or its handle is made too late.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r) -> (!t) {
  %o:4 = "tf_device.parallel_execute"() ({
    %a = "tf.A"() : () -> !t
    tf_device.return %a, %x : !t, !t
  }, {
    %b = "tf.B"() : () -> !t
    tf_device.return %b, %b : !t, !t
  }) : () -> (!t, !t, !t, !t)
  %late = "tf.Identity"(%w) : (!r) -> !r
  "tf.AssignVariableOp"(%v, %o#0) : (!r, !t) -> ()
  "tf.AssignVariableOp"(%late, %o#1) : (!r, !t) -> ()
  "tf.AssignVariableOp"(%w, %o#2) : (!r, !t) -> ()
  "tf.AssignVariableOp"(%w, %o#3) : (!r, !t) -> ()
  return %o#2 : !t
}
