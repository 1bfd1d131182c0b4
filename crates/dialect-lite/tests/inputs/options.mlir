!x = tensor<?x4xf32>
module attributes {tf_saved_model.semantics, tfl.use_buffer_offset = true} {
  func.func @main(%x: !x {tf_saved_model.index_path = ["x"], tfl.shape = array<i32: 8, 4>}) -> (tensor<*xi64> {tf_saved_model.index_path = ["y"]})
      attributes {tf.entry_function = {inputs = "in:0", outputs = "out:0"}, tf_saved_model.exported_names = ["serve"]} {
    %seen = "quantfork.stats"(%x) {layerStats = dense<[-1.0, 6.0]> : tensor<2xf32>} : (!x) -> !x
    %sum = tfl.add %seen, %seen {fused_activation_function = "RELU6", tfl.options = {pot_scale_int16 = 0}, tfl.version = 4 : i32, tac.device = "GPU", tac.inference_type = "FLOAT"} : !x
    %pads = arith.constant dense<[[0, 0], [1, 1]]> : tensor<2x2xi32>
    %padded = "tfl.mirror_pad"(%sum, %pads) {mode = #tfl<mirror_pad_attr SYMMETRIC>} : (!x, tensor<2x2xi32>) -> tensor<?x6xf32>
    %none = "tfl.no_value"() {value} : () -> none
    %state = arith.constant dense<0.0> : tensor<1x4xf32>
    %svdf = "tfl.svdf"(%padded, %state, %state, %none, %state) {fused_activation_function = "NONE", rank = 2 : i32} : (tensor<?x6xf32>, tensor<1x4xf32>, tensor<1x4xf32>, none, tensor<1x4xf32>) -> !x
    %flex = "tfl.custom"(%svdf) {custom_code = "FlexErf", custom_option = #tfl<const_bytes : "0x0102">} : (!x) -> !x
    %buckets = "tfl.bucketize"(%flex) {boundaries = [0.5 : f32, 2.0 : f32]} : (!x) -> tensor<?x4xi32>
    %buckets_flat = "tfl.squeeze"(%buckets) {squeeze_dims = [0]} : (tensor<?x4xi32>) -> tensor<*xi32>
    %values, %indices = "tfl.unique"(%buckets_flat) : (tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi64>)
    return %indices : tensor<*xi64>
  }
}
