// RUN: --tf-device-cluster-formation
// An op on another device splits a group only if it lies on a path between two members.
!t = tensor<f32>
func.func @f(%x: !t) -> (!t, !t) {
  %a = "tf.Abs"(%x) {device = "A"} : (!t) -> !t
  %b = "tf.Neg"(%x) {device = "B"} : (!t) -> !t
  %c = "tf.AddV2"(%a, %b) {device = "A"} : (!t, !t) -> !t
  %d = "tf.Neg"(%c) : (!t) -> !t
  %e = "tf.Abs"(%d) {device = "A"} : (!t) -> !t
  %f = "tf.Neg"(%a) {device = "B"} : (!t) -> !t
  return %e, %f : !t, !t
}
// -----
// A side effect after the start of a group splits it, whatever it waits for.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r) {
  %a = "tf.Abs"(%x) {device = "A"} : (!t) -> !t
  "tf.AssignVariableOp"(%v, %x) : (!r, !t) -> ()
  %b = "tf.ReadVariableOp"(%v) {device = "A"} : (!r) -> !t
  return
}
// -----
// So does one that waits for the group.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r) {
  "tf.AssignVariableOp"(%v, %x) {device = "A"} : (!r, !t) -> ()
  %a = "tf.ReadVariableOp"(%w) : (!r) -> !t
  "tf.AssignVariableOp"(%w, %x) {device = "A"} : (!r, !t) -> ()
  %b = "tf.ReadVariableOp"(%v) : (!r) -> !t
  "tf.AssignVariableOp"(%v, %a) {device = "A"} : (!r, !t) -> ()
  return
}
