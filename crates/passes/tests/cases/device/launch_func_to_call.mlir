// RUN: --tf-device-convert-launch-func-to-tf-call
// Only the device carries over.
!t = tensor<f32>
func.func @f(%x: !t) {
  "tf_device.launch_func"(%x) {device = "A", func = @g, _note = 1} : (!t) -> ()
  return
}
func.func @g(%x: !t) {
  return
}
