// RUN: --tf-name-anonymous-iterators

// The op stays for its deleter.
func.func @f() -> tensor<!tf_type.resource> {
  %a = "tf.AnonymousIteratorV3"() {output_shapes = [#tf_type.shape<2>], output_types = [f32]} : () -> tensor<!tf_type.resource>
  %b, %d = "tf.AnonymousIteratorV2"() {output_shapes = [#tf_type.shape<>], output_types = [i32]} : () -> (tensor<!tf_type.resource>, tensor<!tf_type.variant>)
  "tf.DeleteIterator"(%b, %d) : (tensor<!tf_type.resource>, tensor<!tf_type.variant>) -> ()
  return %a : tensor<!tf_type.resource>
}

// -----

func.func @taken() -> (tensor<!tf_type.resource>, tensor<!tf_type.resource>) {
  %a = "tf.IteratorV2"() {container = "", shared_name = "_iterator1", output_shapes = [#tf_type.shape<2>], output_types = [f32]} : () -> tensor<!tf_type.resource>
  %b = "tf.AnonymousIterator"() {output_shapes = [#tf_type.shape<2>], output_types = [f32]} : () -> tensor<!tf_type.resource>
  return %a, %b : tensor<!tf_type.resource>, tensor<!tf_type.resource>
}
