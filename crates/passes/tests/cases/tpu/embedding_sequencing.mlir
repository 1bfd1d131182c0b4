// RUN: --tf-embedding-sequencing
func.func @main(%n: tensor<i32>, %x: tensor<f32>, %v: tensor<!tf_type.resource<tensor<f32>>> {tf.device = "/device:COMPOSITE:0"}, %w: tensor<!tf_type.resource<tensor<f32>>>, %l: tensor<f32>) -> (tensor<i32>, tensor<f32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) {
  %r:5 = "tf.While"(%n, %x, %v, %w, %l) {body = @body, cond = @cond, is_stateless = false, parallel_iterations = 4, _note = "kept", device = "/device:CPU:0"} : (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>)
  return %r#0, %r#1, %r#4, %r#2 : tensor<i32>, tensor<f32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>
}
func.func private @body(%n: tensor<i32>, %x: tensor<f32>, %v: tensor<!tf_type.resource<tensor<f32>>> {tf._composite_device = "/device:COMPOSITE:0", tf.device = "/device:COMPOSITE:0"}, %w: tensor<!tf_type.resource<tensor<f32>>> {tf._user_specified_name = "w"}, %loss: tensor<f32>) -> (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) attributes {tf.signature.is_stateful} {
  "tf.NoOp"() {_pivot_for_cluster = "step"} : () -> ()
  "tf.TPUReplicateMetadata"() {_replication_info = "step", num_replicas = 2 : i64} : () -> ()
  %batch = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  %table = "tf.TPUReplicatedInput"(%v) {is_mirrored_variable = true, is_packed = true} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %dense = "tf.TPUReplicatedInput"(%w) {is_mirrored_variable = true, is_packed = true} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %ids = "tf.TPUReplicatedInput"(%batch, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %labels = "tf.TPUReplicatedInput"(%x, %batch) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %rate = "tf.Const"() {_replication_info = "step", value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %rows = "tf.ReadVariableOp"(%table) {_replication_info = "step"} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %act = "tf.Mul"(%rows, %ids) {_embedding_pipelining = "forward", _replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %aux = "tf.Sub"(%rows, %rate) {_embedding_pipelining = "forward", _replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %weights = "tf.ReadVariableOp"(%dense) {_replication_info = "step"} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %y = "tf.Mul"(%act, %weights) {_replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %error = "tf.Sub"(%y, %labels) {_replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  "tf.AssignSubVariableOp"(%dense, %error) {_replication_info = "step"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %grad = "tf.Mul"(%error, %rate) {_replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %new = "tf.Sub"(%aux, %grad) {_embedding_pipelining = "backward", _replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %new2 = "tf.Mul"(%new, %rate) {_embedding_pipelining = "backward", _replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %new3 = "tf.Mul"(%new2, %ids) {_replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%table, %new3) {_replication_info = "step"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %out:2 = "tf.TPUReplicatedOutput"(%error) : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  %sum = "tf.AddV2"(%out#0, %out#1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %total = "tf.AddV2"(%sum, %loss) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %status = "tf.TPUCompilationResult"() {_tpu_compilation_status = "step"} : () -> tensor<!tf_type.string>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %next = "tf.Sub"(%n, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %next, %x, %v, %w, %total : tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>
}
func.func private @cond(%n: tensor<i32>, %x: tensor<f32>, %v: tensor<!tf_type.resource<tensor<f32>>>, %w: tensor<!tf_type.resource<tensor<f32>>>, %loss: tensor<f32>) -> tensor<i1> {
  %more = "tf.Cast"(%n) : (tensor<i32>) -> tensor<i1>
  return %more : tensor<i1>
}
// -----
func.func @main(%n: tensor<i32>, %x: tensor<f32>) -> tensor<i32> {
  %r:2 = "tf.While"(%n, %x) {body = @body, cond = @cond, is_stateless = true} : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
  return %r#0 : tensor<i32>
}
func.func private @body(%n: tensor<i32>, %x: tensor<f32>) -> (tensor<i32>, tensor<f32>) {
  "tf.TPUReplicateMetadata"() {_replication_info = "step", num_replicas = 1 : i64} : () -> ()
  %status = "tf.TPUCompilationResult"() {_tpu_compilation_status = "step"} : () -> tensor<!tf_type.string>
  %h1 = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  %h2 = "tf.Cos"(%x) : (tensor<f32>) -> tensor<f32>
  %i1 = "tf.TPUReplicatedInput"(%h1) : (tensor<f32>) -> tensor<f32>
  %i2 = "tf.TPUReplicatedInput"(%h2) : (tensor<f32>) -> tensor<f32>
  %k = "tf.Exp"(%x) {_replication_info = "step"} : (tensor<f32>) -> tensor<f32>
  %act = "tf.Abs"(%x) {_embedding_pipelining = "forward", _replication_info = "step"} : (tensor<f32>) -> tensor<f32>
  %t = "tf.Tan"(%act) {_replication_info = "step", _xla_outside_compilation = "0"} : (tensor<f32>) -> tensor<f32>
  %y = "tf.Mul"(%t, %i1) {_replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %z = "tf.Sub"(%y, %i2) {_embedding_pipelining = "backward", _replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %z2 = "tf.Div"(%z, %k) {_embedding_pipelining = "backward", _replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %o = "tf.TPUReplicatedOutput"(%z2) : (tensor<f32>) -> tensor<f32>
  %o2 = "tf.Log"(%o) : (tensor<f32>) -> tensor<f32>
  %next = "tf.Neg"(%n) : (tensor<i32>) -> tensor<i32>
  return %next, %x : tensor<i32>, tensor<f32>
}
func.func private @cond(%n: tensor<i32>, %x: tensor<f32>) -> tensor<i1> {
  %more = "tf.Cast"(%n) : (tensor<i32>) -> tensor<i1>
  return %more : tensor<i1>
}
// -----
func.func @main(%n: tensor<i32>, %x: tensor<f32>) -> tensor<i32> {
  %r:2 = "tf.While"(%n, %x) {body = @body, cond = @cond, is_stateless = true} : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
  return %r#0 : tensor<i32>
}
func.func private @body(%n: tensor<i32>, %x: tensor<f32>) -> (tensor<i32>, tensor<f32>) {
  "tf.TPUReplicateMetadata"() {_replication_info = "step", num_replicas = 1 : i64} : () -> ()
  %status = "tf.TPUCompilationResult"() {_tpu_compilation_status = "step"} : () -> tensor<!tf_type.string>
  %h1 = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  %h2 = "tf.Cos"(%x) : (tensor<f32>) -> tensor<f32>
  %i1 = "tf.TPUReplicatedInput"(%h1) : (tensor<f32>) -> tensor<f32>
  %i2 = "tf.TPUReplicatedInput"(%h2) : (tensor<f32>) -> tensor<f32>
  %k = "tf.Exp"(%x) {_replication_info = "step"} : (tensor<f32>) -> tensor<f32>
  %act = "tf.Abs"(%x) {_embedding_pipelining = "forward", _replication_info = "step"} : (tensor<f32>) -> tensor<f32>
  %t = "tf.Tan"(%act) {_replication_info = "step", _xla_outside_compilation = "0"} : (tensor<f32>) -> tensor<f32>
  %y = "tf.Mul"(%t, %i1) {_replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %z = "tf.Sub"(%y, %i2) {_embedding_pipelining = "sideways", _replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %z2 = "tf.Div"(%z, %k) {_embedding_pipelining = "sideways", _replication_info = "step"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %o = "tf.TPUReplicatedOutput"(%z2) : (tensor<f32>) -> tensor<f32>
  %o2 = "tf.Log"(%o) : (tensor<f32>) -> tensor<f32>
  %next = "tf.Neg"(%n) : (tensor<i32>) -> tensor<i32>
  return %next, %x : tensor<i32>, tensor<f32>
}
func.func private @cond(%n: tensor<i32>, %x: tensor<f32>) -> tensor<i1> {
  %more = "tf.Cast"(%n) : (tensor<i32>) -> tensor<i1>
  return %more : tensor<i1>
}

// -----
// The lookups read a variable that the updates assign.
func.func @main(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) {
  %0:3 = "tf.While"(%arg0, %arg1, %arg2) <{body = @body, cond = @cond, is_stateless = false}> : (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>)
  return
}
func.func private @body(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) {
  "tf.TPUReplicateMetadata"() <{num_replicas = 2 : i64}> {_replication_info = "r"} : () -> ()
  %0 = "tf.TPUCompilationResult"() {_tpu_compilation_status = "r"} : () -> tensor<!tf_type.string>
  %1 = "tf.TPUReplicatedInput"(%arg2) <{is_packed = true}> : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %2 = "tf.ReadVariableOp"(%1) {_embedding_pipelining = "forward", _replication_info = "r"} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %3 = "tf.Lookup"(%2) {_embedding_pipelining = "forward", _replication_info = "r"} : (tensor<f32>) -> tensor<f32>
  %4 = "tf.Dense"(%3) {_replication_info = "r"} : (tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%1, %4) {_embedding_pipelining = "backward", _replication_info = "r"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %5 = "tf.Next"(%arg0) : (tensor<i32>) -> tensor<i32>
  return %5, %arg1, %arg2 : tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>
}
func.func private @cond(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1> {
  %0 = "tf.Less"(%arg0, %arg0) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %0 : tensor<i1>
}

// -----
// Any other use of that variable is refused.
func.func @main(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) {
  %0:3 = "tf.While"(%arg0, %arg1, %arg2) <{body = @body, cond = @cond, is_stateless = false}> : (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>)
  return
}
func.func private @body(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) {
  "tf.TPUReplicateMetadata"() <{num_replicas = 2 : i64}> {_replication_info = "r"} : () -> ()
  %0 = "tf.TPUCompilationResult"() {_tpu_compilation_status = "r"} : () -> tensor<!tf_type.string>
  %1 = "tf.TPUReplicatedInput"(%arg2) <{is_packed = true}> : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %2 = "tf.ReadVariableOp"(%1) {_replication_info = "r"} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %3 = "tf.Lookup"(%2) {_embedding_pipelining = "forward", _replication_info = "r"} : (tensor<f32>) -> tensor<f32>
  %4 = "tf.Dense"(%3) {_replication_info = "r"} : (tensor<f32>) -> tensor<f32>
  "tf.AssignAddVariableOp"(%1, %4) {_embedding_pipelining = "backward", _replication_info = "r"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %5 = "tf.Next"(%arg0) : (tensor<i32>) -> tensor<i32>
  return %5, %arg1, %arg2 : tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>
}
func.func private @cond(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1> {
  %0 = "tf.Less"(%arg0, %arg0) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %0 : tensor<i1>
}

// -----
// So is sharing it without a replicated input.
func.func @main(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) {
  %0:3 = "tf.While"(%arg0, %arg1, %arg2) <{body = @body, cond = @cond, is_stateless = false}> : (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>)
  return
}
func.func private @body(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) {
  "tf.TPUReplicateMetadata"() <{num_replicas = 2 : i64}> {_replication_info = "r"} : () -> ()
  %0 = "tf.TPUCompilationResult"() {_tpu_compilation_status = "r"} : () -> tensor<!tf_type.string>
  %1 = "tf.TPUReplicatedInput"(%arg2) <{is_packed = true}> : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %2 = "tf.ReadVariableOp"(%arg2) {_replication_info = "r"} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %3 = "tf.Lookup"(%2) {_embedding_pipelining = "forward", _replication_info = "r"} : (tensor<f32>) -> tensor<f32>
  %4 = "tf.Dense"(%3) {_replication_info = "r"} : (tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%arg2, %4) {_embedding_pipelining = "backward", _replication_info = "r"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %5 = "tf.Next"(%arg0) : (tensor<i32>) -> tensor<i32>
  return %5, %arg1, %arg2 : tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>
}
func.func private @cond(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1> {
  %0 = "tf.Less"(%arg0, %arg0) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %0 : tensor<i1>
}

// -----
// Lookups and updates must be in one cluster.
func.func @main(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) {
  %0:3 = "tf.While"(%arg0, %arg1, %arg2) <{body = @body, cond = @cond, is_stateless = false}> : (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>)
  return
}
func.func private @body(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>) {
  "tf.TPUReplicateMetadata"() <{num_replicas = 2 : i64}> {_replication_info = "r"} : () -> ()
  %0 = "tf.TPUCompilationResult"() {_tpu_compilation_status = "r"} : () -> tensor<!tf_type.string>
  %1 = "tf.TPUReplicatedInput"(%arg2) <{is_packed = true}> : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %2 = "tf.ReadVariableOp"(%1) {_embedding_pipelining = "forward", _replication_info = "r"} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %3 = "tf.Lookup"(%2) {_embedding_pipelining = "forward", _replication_info = "r"} : (tensor<f32>) -> tensor<f32>
  %4 = "tf.Dense"(%3) {_replication_info = "r"} : (tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%1, %4) {_embedding_pipelining = "backward", _replication_info = "other"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %5 = "tf.Next"(%arg0) : (tensor<i32>) -> tensor<i32>
  return %5, %arg1, %arg2 : tensor<i32>, tensor<f32>, tensor<!tf_type.resource<tensor<f32>>>
}
func.func private @cond(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<i1> {
  %0 = "tf.Less"(%arg0, %arg0) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %0 : tensor<i1>
}
