// RUN: --tf-canonicalize-compile-and-replicate-attributes

func.func @f() {
  "tf.NoOp"() {_tpu_replicate = "c"} : () -> ()
  "tf.NoOp"() {_XlaMustCompile = true, device = "/job:w/device:GPU:1"} : () -> ()
  "tf.NoOp"() {_XlaMustCompile = false} : () -> ()
  return
}
