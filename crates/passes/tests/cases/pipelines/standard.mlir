// RUN: --tf-standard-pipeline=enable-inliner

module attributes {tf.versions = {producer = 1000 : i32}} {
  func.func @main(%x: tensor<2xf32>) -> tensor<*xf32> {
    %0 = tf_executor.graph {
      %unused, %c0 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<*xf32>
      %a, %c1 = tf_executor.island wraps "tf.Abs"(%x) : (tensor<2xf32>) -> tensor<*xf32>
      %b, %c2 = tf_executor.island wraps "tf.PartitionedCall"(%x) {config = "", config_proto = "", executor_type = "", f = @abs} : (tensor<2xf32>) -> tensor<*xf32>
      %sum, %c3 = tf_executor.island wraps "tf.Add"(%a, %b) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      tf_executor.fetch %sum : tensor<*xf32>
    }
    return %0 : tensor<*xf32>
  }
  func.func private @abs(%x: tensor<*xf32>) -> tensor<*xf32> {
    %0 = "tf.Abs"(%x) : (tensor<*xf32>) -> tensor<*xf32>
    return %0 : tensor<*xf32>
  }
}

// -----
// An initializer that does nothing stays.
module attributes {tf.versions = {producer = 900 : i32}, tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@setup]} : () -> ()
  func.func @setup() attributes {tf_saved_model.exported_names = ["setup"]} {
    return
  }
}
