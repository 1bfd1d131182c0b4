// RUN: --tf-convert-to-legacy-compile-and-replicate-attributes

func.func @f() {
  "tf.NoOp"() {_replication_info = "c", _xla_compile_device_type = "TPU"} : () -> ()
  return
}

// -----

func.func @no_cluster() {
  "tf.NoOp"() {_xla_compile_device_type = "CPU"} : () -> ()
  return
}

// -----

func.func @no_device_type() {
  "tf.NoOp"() {_replication_info = "c"} : () -> ()
  return
}

// -----
// Error: a cluster without a device type.
func.func @main() {
  "tf.A"() {_replication_info = "c"} : () -> ()
  return
}
