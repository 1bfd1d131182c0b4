// RUN: --tf-readonly-references-to-resources

func.func @f() -> tensor<2xf32> {
  %v = "tf.VariableV2"() {_class = ["loc:@weights"], container = "", shared_name = "", shape = #tf_type.shape<2>, device = "cpu"} : () -> tensor<2x!tf_type.f32ref>
  %a = "tf.Identity"(%v) : (tensor<2x!tf_type.f32ref>) -> tensor<2xf32>
  %unused = "tf.VariableV2"() {container = "", shared_name = "", shape = #tf_type.shape<2>} : () -> tensor<2x!tf_type.f32ref>
  return %a : tensor<2xf32>
}

// -----

func.func @written(%x: tensor<2xf32>) {
  %v = "tf.VariableV2"() {container = "", shared_name = "v", shape = #tf_type.shape<2>} : () -> tensor<2x!tf_type.f32ref>
  %a = "tf.Assign"(%v, %x) : (tensor<2x!tf_type.f32ref>, tensor<2xf32>) -> tensor<2x!tf_type.f32ref>
  return
}

// -----

func.func @nameless() -> tensor<2xf32> {
  %v = "tf.VariableV2"() {container = "", shared_name = "", shape = #tf_type.shape<2>} : () -> tensor<2x!tf_type.f32ref>
  %a = "tf.Identity"(%v) : (tensor<2x!tf_type.f32ref>) -> tensor<2xf32>
  return %a : tensor<2xf32>
}
