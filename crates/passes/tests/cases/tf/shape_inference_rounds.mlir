// RUN: --tf-shape-inference=max-iterations=2

// The variable is refined in the second round, so a third is needed.
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main(%y: tensor<3xf32>) {
    %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<*xf32>>>
    %0 = "tf.Neg"(%y) : (tensor<3xf32>) -> tensor<*xf32>
    "tf.AssignVariableOp"(%v, %0) : (tensor<!tf_type.resource<tensor<*xf32>>>, tensor<*xf32>) -> ()
    return
  }
}
