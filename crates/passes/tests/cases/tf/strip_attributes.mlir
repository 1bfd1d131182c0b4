// RUN: --tf-strip-tf-attributes

module attributes {tf.versions = {producer = 1 : i32}, my.note = 1} {
  func.func @f(%x: tensor<f32> {tf._user_specified_name = "x", my.shape = #tf_type.shape<1>, my.flag}) -> (tensor<f32> {tf.device = "a"}) attributes {tf.signature.is_stateful, kept} {
    %y = "tf.Abs"(%x) {tf.on_an_op} : (tensor<f32>) -> tensor<f32>
    return %y : tensor<f32>
  }
}
