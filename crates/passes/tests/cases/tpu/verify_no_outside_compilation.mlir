// RUN: --verify-no-outside-compilation-markers

func.func @clean() {
  return
}

// -----

func.func @marked() {
  "tf_device.launch"() ({
    "tf.NoOp"() {_xla_outside_compilation = "host"} : () -> ()
    tf_device.return
  }) {device = "d", _xla_outside_compilation = "host"} : () -> ()
  return
}
