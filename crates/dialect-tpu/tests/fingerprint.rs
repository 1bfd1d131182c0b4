//! The runtime's cache must know a program by the number that TensorFlow would give it.

/// A program as TensorFlow 2.21 embeds it.
const PROGRAM: &str = r#"module @module_unknown_graph attributes {tf.versions = {producer = 1 : i32}} {
  func.func @main() {
    "tf.X"() : () -> () loc(#loc2)
    return loc(#loc3)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("i.mlir":8:1)
#loc2 = loc("i.mlir":9:1)
#loc3 = loc("i.mlir":10:1)
"#;

#[test]
fn fingerprint_is_that_of_tensorflow() {
    assert_eq!(atoll_dialect_tpu::fingerprint(PROGRAM.as_bytes()), 7_723_904_529_443_333_963);
}
