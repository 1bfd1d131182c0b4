// RUN: --tf-tpu-cluster-formation
// Ops that wait for the cluster, for a value or for a side effect, move after it.
!t = tensor<f32>
!r = tensor<*x!tf_type.resource<tensor<f32>>>
func.func @f(%x: !t, %v: !r, %w: !r) -> (!t, !t) {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 1} : () -> ()
  %a = "tf.ReadVariableOp"(%v) {_replication_info = "c", _xla_compile_device_type = "TPU"} : (!r) -> !t
  %n = "tf.Neg"(%a) : (!t) -> !t
  "tf.AssignVariableOp"(%v, %x) : (!r, !t) -> ()
  "tf.AssignVariableOp"(%w, %x) : (!r, !t) -> ()
  %one = "tf.Const"() {value = dense<1.0> : !t, _replication_info = "c", _xla_compile_device_type = "TPU"} : () -> !t
  %b = "tf.AddV2"(%a, %one) {_replication_info = "c", _xla_compile_device_type = "TPU", device = "/device:TPU_REPLICATED_CORE:0"} : (!t, !t) -> !t
  %c = "tf.Abs"(%b) {_replication_info = "c", _xla_compile_device_type = "TPU", device = "/device:TPU:0"} : (!t) -> !t
  return %n, %c : !t, !t
}
// -----
// Packed inputs come last, and a plain user gets the first replica.
!t = tensor<f32>
func.func @f(%x: !t, %y: !t) -> (!t, !t) {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 2} : () -> ()
  %p = "tf.TPUReplicatedInput"(%x) {is_packed = true, is_mirrored_variable = true} : (!t) -> !t
  %i = "tf.TPUReplicatedInput"(%x, %y) : (!t, !t) -> !t
  %a = "tf.AddV2"(%p, %i) {_replication_info = "c", _xla_compile_device_type = "TPU"} : (!t, !t) -> !t
  %o:2 = "tf.TPUReplicatedOutput"(%a) : (!t) -> (!t, !t)
  return %o#1, %a : !t, !t
}
// -----
// Interleaved clusters, inside a region.
!t = tensor<f32>
!b = tensor<i1>
func.func @f(%x: !t, %y: !t, %p: !b) {
  "tf.IfRegion"(%p) ({
    "tf.TPUReplicateMetadata"() {_replication_info = "a", _xla_compile_device_type = "TPU", num_replicas = 2} : () -> ()
    "tf.TPUReplicateMetadata"() {_replication_info = "b", _xla_compile_device_type = "TPU", num_replicas = 1} : () -> ()
    %i = "tf.TPUReplicatedInput"(%x, %y) : (!t, !t) -> !t
    %a = "tf.Abs"(%i) {_replication_info = "a", _xla_compile_device_type = "TPU"} : (!t) -> !t
    %b = "tf.Neg"(%x) {_replication_info = "b", _xla_compile_device_type = "TPU"} : (!t) -> !t
    %c = "tf.Abs"(%a) {_replication_info = "a", _xla_compile_device_type = "TPU"} : (!t) -> !t
    %d = "tf.Neg"(%b) {_replication_info = "b", _xla_compile_device_type = "TPU"} : (!t) -> !t
    %o:2 = "tf.TPUReplicatedOutput"(%c) : (!t) -> (!t, !t)
    "tf.Use"(%o#1, %d) : (!t, !t) -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (!b) -> ()
  return
}
// -----
// Inputs and outputs that are divided among cores.
!t = tensor<f32>
!v = tensor<4xf32>
!h = tensor<2xf32>
func.func @f(%x: !t, %y: !t) -> (!h, !h) {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 2, num_cores_per_replica = 2} : () -> ()
  %i = "tf.TPUReplicatedInput"(%x, %y) : (!t, !t) -> !t
  %j = "tf.TPUReplicatedInput"(%y, %x) : (!t, !t) -> !t
  %k = "tf.TPUPartitionedInputV2"(%i, %j) {partition_dims = []} : (!t, !t) -> !t
  %a = "tf.Spread"(%k) {_replication_info = "c", _xla_compile_device_type = "TPU"} : (!t) -> !v
  %o:2 = "tf.TPUReplicatedOutput"(%a) : (!v) -> (!v, !v)
  %id = "tf.Identity"(%o#0) : (!v) -> !v
  %p:2 = "tf.TPUPartitionedOutputV2"(%id) {partition_dims = [2]} : (!v) -> (!h, !h)
  %q:2 = "tf.TPUPartitionedOutputV2"(%o#1) {partition_dims = [2]} : (!v) -> (!h, !h)
  return %p#1, %q#0 : !h, !h
}
// -----
// Warnings: a side effect between two of the cluster, and a cluster with no metadata.
func.func @f() {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 1} : () -> ()
  "tf.A"() {_replication_info = "c", _xla_compile_device_type = "TPU"} : () -> ()
  "tf.B"() : () -> ()
  "tf.C"() {_replication_info = "c", _xla_compile_device_type = "TPU"} : () -> ()
  "tf.D"() {_replication_info = "other", _xla_compile_device_type = "TPU"} : () -> ()
  return
}
// -----
// Error: a cycle of values.
!t = tensor<f32>
func.func @f(%x: !t) {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 1} : () -> ()
  %a = "tf.Abs"(%x) {_replication_info = "c", _xla_compile_device_type = "TPU"} : (!t) -> !t
  %b = "tf.Neg"(%a) : (!t) -> !t
  %c = "tf.Abs"(%b) {_replication_info = "c", _xla_compile_device_type = "TPU"} : (!t) -> !t
  return
}
// -----
// Error: two metadata ops.
func.func @f() {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 1} : () -> ()
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 1} : () -> ()
  return
}
// -----
// Error: too few operands.
!t = tensor<f32>
func.func @f(%x: !t, %y: !t) {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 3} : () -> ()
  %i = "tf.TPUReplicatedInput"(%x, %y) : (!t, !t) -> !t
  %a = "tf.Abs"(%i) {_replication_info = "c", _xla_compile_device_type = "TPU"} : (!t) -> !t
  return
}
// -----
// Error: too many results.
!t = tensor<f32>
func.func @f(%x: !t) {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 2} : () -> ()
  %a = "tf.Abs"(%x) {_replication_info = "c", _xla_compile_device_type = "TPU"} : (!t) -> !t
  %o:3 = "tf.TPUReplicatedOutput"(%a) : (!t) -> (!t, !t, !t)
  return
}
// -----
// Error: the host uses a replicated input.
!t = tensor<f32>
func.func @f(%x: !t, %y: !t) -> (!t) {
  %i = "tf.TPUReplicatedInput"(%x, %y) : (!t, !t) -> !t
  return %i : !t
}
// -----
// Error: only one replica divides its output.
!t = tensor<f32>
!v = tensor<4xf32>
!h = tensor<2xf32>
func.func @f(%x: !t) {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 2, num_cores_per_replica = 2} : () -> ()
  %a = "tf.Spread"(%x) {_replication_info = "c", _xla_compile_device_type = "TPU"} : (!t) -> !v
  %o:2 = "tf.TPUReplicatedOutput"(%a) : (!v) -> (!v, !v)
  %p:2 = "tf.TPUPartitionedOutputV2"(%o#0) {partition_dims = [2]} : (!v) -> (!h, !h)
  return
}
// -----
// Error: two kinds of device.
func.func @f() {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 1} : () -> ()
  "tf.A"() {_replication_info = "c", _xla_compile_device_type = "TPU"} : () -> ()
  "tf.B"() {_xla_compile_device_type = "CPU"} : () -> ()
  return
}
// -----
// Error: a compiled op with no cluster.
func.func @f() {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", _xla_compile_device_type = "TPU", num_replicas = 1} : () -> ()
  "tf.B"() {_xla_compile_device_type = "TPU"} : () -> ()
  return
}
