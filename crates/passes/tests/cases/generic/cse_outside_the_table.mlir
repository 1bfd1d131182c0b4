// RUN: --cse
// The registry calls StringLength stateless, and Timestamp stateful.
func.func @f(%text: tensor<!tf_type.string>) -> (tensor<i32>, tensor<i32>, tensor<f64>, tensor<f64>) {
  %unused = "tf.StringToNumber"(%text) : (tensor<!tf_type.string>) -> tensor<f32>
  %a = "tf.StringLength"(%text) : (tensor<!tf_type.string>) -> tensor<i32>
  %b = "tf.StringLength"(%text) : (tensor<!tf_type.string>) -> tensor<i32>
  %early = "tf.Timestamp"() : () -> tensor<f64>
  %late = "tf.Timestamp"() : () -> tensor<f64>
  return %a, %b, %early, %late : tensor<i32>, tensor<i32>, tensor<f64>, tensor<f64>
}
