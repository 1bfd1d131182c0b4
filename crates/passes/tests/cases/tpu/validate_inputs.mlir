// RUN: --tf-tpu-validate-inputs

func.func @f(%x: tensor<f32>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %m = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2} : () -> ()
    %a, %c0 = tf_executor.island wraps "tf.TPUReplicatedInput"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %b, %c1 = tf_executor.island wraps "tf.Abs"(%a) {_tpu_replicate = "c"} : (tensor<f32>) -> tensor<f32>
    %o:2, %c2 = tf_executor.island wraps "tf.TPUReplicatedOutput"(%b) : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
    tf_executor.fetch %o#0 : tensor<f32>
  }
  return %out#0 : tensor<f32>
}

// -----

func.func @too_many_replicas(%x: tensor<f32>) -> (tensor<f32>) {
  %out:1 = tf_executor.graph {
    %m = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2} : () -> ()
    %a, %c0 = tf_executor.island wraps "tf.TPUReplicatedInput"(%x, %x, %x) : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<f32>
    %b, %c1 = tf_executor.island wraps "tf.Abs"(%a) {_tpu_replicate = "c"} : (tensor<f32>) -> tensor<f32>
    %o:2, %c2 = tf_executor.island wraps "tf.TPUReplicatedOutput"(%b) : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
    tf_executor.fetch %o#0 : tensor<f32>
  }
  return %out#0 : tensor<f32>
}

// -----
// Strings in a cluster without soft placement.
func.func @main(%x: tensor<f32>) {
  tf_executor.graph {
    %m = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1} : () -> ()
    %s, %0 = tf_executor.island wraps "tf.AsString"(%x) {_tpu_replicate = "c"} : (tensor<f32>) -> tensor<!tf_type.string>
    tf_executor.fetch
  }
  return
}

// -----
// Strings in an op that is placed on the TPU.
func.func @main(%x: tensor<f32>) {
  tf_executor.graph {
    %m = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1, allow_soft_placement = true} : () -> ()
    %s, %0 = tf_executor.island wraps "tf.AsString"(%x) {_tpu_replicate = "c", device = "/device:TPU:0"} : (tensor<f32>) -> tensor<!tf_type.string>
    tf_executor.fetch
  }
  return
}

// -----
// These strings are on the host, or only handed on.
func.func @main(%x: tensor<f32>) {
  tf_executor.graph {
    %m = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1} : () -> ()
    %s, %0 = tf_executor.island wraps "tf.AsString"(%x) {_tpu_replicate = "c", _xla_outside_compilation = "0"} : (tensor<f32>) -> tensor<!tf_type.string>
    %t, %1 = tf_executor.island wraps "tf.Identity"(%s) {_tpu_replicate = "c"} : (tensor<!tf_type.string>) -> tensor<!tf_type.string>
    tf_executor.fetch
  }
  return
}

// -----
// One cluster directly reads the output of another.
func.func @main(%x: tensor<f32>) {
  tf_executor.graph {
    %m = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1} : () -> ()
    %n = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "d", num_replicas = 1} : () -> ()
    %a, %0 = tf_executor.island wraps "tf.Abs"(%x) {_tpu_replicate = "c"} : (tensor<f32>) -> tensor<f32>
    %b, %1 = tf_executor.island wraps "tf.TPUReplicatedOutput"(%a) : (tensor<f32>) -> tensor<f32>
    %c, %2 = tf_executor.island wraps "tf.Neg"(%b) {_tpu_replicate = "d"} : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch
  }
  return
}
