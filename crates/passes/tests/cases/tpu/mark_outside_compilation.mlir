// RUN: --tf-mark-ops-for-outside-compilation

func.func @soft(%x: tensor<f32>) {
  %out:1 = "tf_device.cluster"() ({
    %0 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    %1 = "tf.AsString"(%0) : (tensor<f32>) -> tensor<!tf_type.string>
    %2 = "tf.StringToNumber"(%1) : (tensor<!tf_type.string>) -> tensor<f32>
    %3 = "tf.Neg"(%2) : (tensor<f32>) -> tensor<f32>
    tf_device.return %3 : tensor<f32>
  }) {allow_soft_placement = true} : () -> (tensor<f32>)
  "tf.Use"(%out#0) : (tensor<f32>) -> ()
  return
}

// -----

func.func @strict(%x: tensor<f32>) {
  %out:1 = "tf_device.cluster"() ({
    %0 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    %1 = "tf.AsString"(%0) : (tensor<f32>) -> tensor<!tf_type.string>
    %2 = "tf.StringToNumber"(%1) : (tensor<!tf_type.string>) -> tensor<f32>
    %3 = "tf.Neg"(%2) : (tensor<f32>) -> tensor<f32>
    tf_device.return %3 : tensor<f32>
  }) {allow_soft_placement = false} : () -> (tensor<f32>)
  "tf.Use"(%out#0) : (tensor<f32>) -> ()
  return
}

// -----

func.func @captures_a_string(%p: tensor<i1>, %s: tensor<!tf_type.string>) {
  "tf_device.cluster"() ({
    "tf.IfRegion"(%p) ({
      "tf.PrintV2"(%s) : (tensor<!tf_type.string>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    tf_device.return
  }) {allow_soft_placement = true} : () -> ()
  return
}
