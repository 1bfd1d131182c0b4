// RUN: --tf-device-decompose-resource-ops
func.func @main(%v: tensor<!tf_type.resource<tensor<4xf32>>>, %delta: tensor<4xf32>) {
  "tf.AssignSubVariableOp"(%v, %delta) : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()
  return
}

// -----
// Booleans cannot be added, so the op stays.
func.func @main(%v: tensor<!tf_type.resource>, %x: tensor<i1>) {
  "tf.AssignAddVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<i1>) -> ()
  return
}

// -----
// A reduction loses its one ordering token.
func.func @f(%arg0: tensor<f32>, %arg1: tensor<i32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>, %arg3: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32> {
  %0 = "tf_device.cluster"() ({
    %1 = "tf.CollectiveReduceV2"(%arg0, %arg1, %arg1, %arg1, %arg2) <{communication_hint = "ring", final_op = "Id", merge_op = "Add"}> {Nordering_token = 1 : i64, _a = 1 : i64, device = "/TPU:0"} : (tensor<f32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    tf_device.return %1 : tensor<f32>
  }) : () -> tensor<f32>
  return %0 : tensor<f32>
}

// -----
// Two tokens stay.
func.func @f(%arg0: tensor<f32>, %arg1: tensor<i32>, %arg2: tensor<!tf_type.resource<tensor<f32>>>, %arg3: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32> {
  %0 = "tf_device.cluster"() ({
    %1 = "tf.CollectiveReduceV2"(%arg0, %arg1, %arg1, %arg1, %arg2, %arg3) <{communication_hint = "ring", final_op = "Id", merge_op = "Add"}> {Nordering_token = 2 : i64, _a = 1 : i64, device = "/TPU:0"} : (tensor<f32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    tf_device.return %1 : tensor<f32>
  }) : () -> tensor<f32>
  return %0 : tensor<f32>
}
