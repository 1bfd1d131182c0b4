// RUN: --tfl-target-annotation=device-specs=GPU --tfl-raise-target-subgraphs --tfl-compute-cost
!f = tensor<10xf32>
// The floor needs the first GPU op and the last needs the floor, so the GPU gets two runs.
func.func @f(%x: !f) -> (!f, !f) {
  %0 = "tfl.abs"(%x) : (!f) -> !f
  %1 = "tfl.floor"(%0) : (!f) -> !f
  %2 = "tfl.exp"(%0) : (!f) -> !f
  %3 = tfl.pow %1, %2 : !f
  return %3, %0 : !f, !f
}
// -----
!f = tensor<10xf32>
// The read must stay between the writes, and the GPU ops around it.
func.func @f(%v: tensor<!tf_type.resource>, %x: !f) {
  %0 = "tfl.abs"(%x) : (!f) -> !f
  "tfl.assign_variable"(%v, %0) : (tensor<!tf_type.resource>, !f) -> ()
  %1 = "tfl.read_variable"(%v) : (tensor<!tf_type.resource>) -> !f
  %2 = "tfl.exp"(%1) : (!f) -> !f
  "tfl.assign_variable"(%v, %2) : (tensor<!tf_type.resource>, !f) -> ()
  return
}
// -----
!f = tensor<1x1xf32>
// The recurrent op changes its state in place, so the two ops that read the state cannot share a run.
func.func @f(%x: !f, %state: !f) -> (!f, !f, !f) {
  %before = "tfl.abs"(%state) : (!f) -> !f
  %y = "tfl.svdf"(%x, %x, %x, %x, %state) {fused_activation_function = "NONE", rank = 1 : i32} : (!f, !f, !f, !f, !f) -> !f
  %after = "tfl.exp"(%state) : (!f) -> !f
  return %before, %y, %after : !f, !f, !f
}
