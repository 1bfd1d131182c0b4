// RUN: --tf-device-index-selector

func.func @f() -> tensor<i32> {
  %i = "tf.DeviceIndex"() {device_names = ["GPU"]} : () -> tensor<i32>
  "tf.Case"(%i) {branches = [@branch, @branch], is_stateless = false} : (tensor<i32>) -> ()
  %j = "tf.DeviceIndex"() {device_names = ["GPU"]} : () -> tensor<i32>
  return %j : tensor<i32>
}

func.func private @branch() {
  return
}
