// RUN: --tf-tpu-colocate-splits

func.func @f(%it: tensor<!tf_type.resource>, %axis: tensor<i32>) {
  tf_executor.graph {
    %x, %c0 = tf_executor.island wraps "tf.IteratorGetNext"(%it) {_class = ["loc:@it"]} : (tensor<!tf_type.resource>) -> tensor<8xf32>
    %y:2, %c1 = tf_executor.island wraps "tf.Split"(%axis, %x) {num_split = 2 : i32} : (tensor<i32>, tensor<8xf32>) -> (tensor<4xf32>, tensor<4xf32>)
    %z:2, %c2 = tf_executor.island wraps "tf.Split"(%axis, %x) {num_split = 2 : i32, device = "d"} : (tensor<i32>, tensor<8xf32>) -> (tensor<4xf32>, tensor<4xf32>)
    %a, %c3 = tf_executor.island wraps "tf.Const"() {value = dense<0> : tensor<i32>, _class = ["loc:@axis"]} : () -> tensor<i32>
    %w:2, %c4 = tf_executor.island wraps "tf.Split"(%a, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<4xf32>, tensor<4xf32>)
    tf_executor.fetch
  }
  return
}
