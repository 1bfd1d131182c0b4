// RUN: --tf-replicate-tensor-list-init-ops

func.func @f(%shape: tensor<1xi32>, %n: tensor<i32>, %x: tensor<2xf32>, %y: tensor<3xf32>) -> (tensor<!tf_type.variant<tensor<?xf32>>>, tensor<!tf_type.variant<tensor<?xf32>>>) {
  %l = "tf.EmptyTensorList"(%shape, %n) : (tensor<1xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<?xf32>>>
  %a = "tf.TensorListPushBack"(%l, %x) : (tensor<!tf_type.variant<tensor<?xf32>>>, tensor<2xf32>) -> tensor<!tf_type.variant<tensor<?xf32>>>
  %b = "tf.TensorListPushBack"(%l, %y) : (tensor<!tf_type.variant<tensor<?xf32>>>, tensor<3xf32>) -> tensor<!tf_type.variant<tensor<?xf32>>>
  return %a, %b : tensor<!tf_type.variant<tensor<?xf32>>>, tensor<!tf_type.variant<tensor<?xf32>>>
}
