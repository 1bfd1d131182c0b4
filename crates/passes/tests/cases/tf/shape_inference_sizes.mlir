// RUN: --tf-shape-inference
// Sizes are followed one by one through gathers and joins, but not through slices.
!i = tensor<i32>
!v1 = tensor<1xi32>
!v2 = tensor<2xi32>
!v3 = tensor<3xi32>
!any = tensor<*xi32>
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @sizes(%x: tensor<?x5x7xf32>, %n: !v1, %fill: !i) -> (!any, !any) {
    %zero = "tf.Const"() {value = dense<0> : !i} : () -> !i
    %one = "tf.Const"() {value = dense<1> : !v1} : () -> !v1
    %three = "tf.Const"() {value = dense<3> : !v1} : () -> !v1
    %picks = "tf.Const"() {value = dense<[2, 0]> : !v2} : () -> !v2
    %shape = "tf.Shape"(%x) : (tensor<?x5x7xf32>) -> !v3
    %picked = "tf.GatherV2"(%shape, %picks, %zero) : (!v3, !v2, !i) -> !v2
    %a = "tf.ConcatV2"(%picked, %three, %zero) : (!v2, !v1, !i) -> !v3
    %0 = "tf.Fill"(%a, %fill) : (!v3, !i) -> !any
    %sliced = "tf.StridedSlice"(%shape, %one, %three, %one) : (!v3, !v1, !v1, !v1) -> !v2
    %b = "tf.ConcatV2"(%n, %sliced, %zero) : (!v1, !v2, !i) -> !v3
    %1 = "tf.Fill"(%b, %fill) : (!v3, !i) -> !any
    return %0, %1 : !any, !any
  }
}
// -----
// A list of lists forgets what the inner ones hold, and a list of unknown contents says nothing.
!i = tensor<i32>
!any = tensor<*x!tf_type.variant>
!bare = tensor<!tf_type.variant>
!list = tensor<!tf_type.variant<tensor<8xf32>>>
!lists = tensor<!tf_type.variant<!list>>
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @lists(%lists: !lists, %list: !list, %bare: !bare, %shape: !i) -> (!any, !any) {
    %0 = "tf.TensorListPushBack"(%lists, %list) : (!lists, !list) -> !any
    %1:2 = "tf.TensorListPopBack"(%bare, %shape) : (!bare, !i) -> (!any, tensor<*xf32>)
    return %0, %1#0 : !any, !any
  }
}
// -----
// Ops of the host, and a quantized convolution.
!f = tensor<*xf32>
!l = tensor<*xi64>
!s = tensor<f32>
!ids = tensor<?xi64>
!kernel = tensor<6x4x3x2x!tf_type.qint8>
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @host(%labels: tensor<8x1xi64>, %rows: tensor<?x3xf32>, %ids: !ids, %images: tensor<2x4x9x8xf32>, %kernel: !kernel, %s: !s, %i: tensor<i32>) {
    %size = "tf.Const"() {value = dense<[6, 7]> : tensor<2xi32>} : () -> tensor<2xi32>
    %shape = "tf.Const"() {value = dense<[-1, 5, -1]> : tensor<3xi64>} : () -> tensor<3xi64>
    %0:3 = "tf.LogUniformCandidateSampler"(%labels) {num_sampled = 5, num_true = 1, range_max = 50, unique = true} : (tensor<8x1xi64>) -> (!l, !f, !f)
    %1:2 = "tf.SparseSegmentMeanGradV2"(%rows, %ids, %ids, %i) {T = f32, Tidx = i64, Tsegmentids = i64} : (tensor<?x3xf32>, !ids, !ids, tensor<i32>) -> (!f, !l)
    %2 = "tf.RaggedTensorToTensor"(%shape, %rows, %s, %ids) {T = f32, Tindex = i64, Tshape = i64, num_row_partition_tensors = 1, row_partition_types = ["ROW_SPLITS"]} : (tensor<3xi64>, tensor<?x3xf32>, !s, !ids) -> !f
    %3 = "tf.ImageProjectiveTransformV3"(%images, %rows, %size, %s) {dtype = f32, interpolation = "BILINEAR"} : (tensor<2x4x9x8xf32>, tensor<?x3xf32>, tensor<2xi32>, !s) -> !f
    %4 = "tf.UniformQuantizedConvolutionHybrid"(%images, %kernel, %s, %i) {window_strides = [], padding = "EXPLICIT", explicit_padding = [1, 2, 3, 0], lhs_dilation = [2, 1], rhs_dilation = [1, 3], batch_group_count = 2, feature_group_count = 1, dimension_numbers = "", rhs_quantization_axis = -1, rhs_quantization_min_val = -128, rhs_quantization_max_val = 127} : (tensor<2x4x9x8xf32>, !kernel, !s, tensor<i32>) -> !f
    return
  }
}

// -----

// A gradient has the shape of its operand, or of a variable's value. Too few operands say nothing.
!x = tensor<4x?xf32>
!var = tensor<!tf_type.resource<tensor<7xf32>>>
!vague = tensor<!tf_type.resource>
!f = tensor<*xf32>
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @gradients(%x: !x, %var: !var, %vague: !vague) {
    %0:3 = "tf.SymbolicGradient"(%x, %var, %vague, %x) {f = @gradients} : (!x, !var, !vague, !x) -> (!f, !f, !f)
    %1:2 = "tf.SymbolicGradient"(%x) {f = @gradients} : (!x) -> (!f, !f)
    return
  }
}
