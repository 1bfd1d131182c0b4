// RUN: --tf-strip-noinline-attribute

func.func @f() attributes {tf._noinline = true, tf.signature.is_stateful} {
  return
}
