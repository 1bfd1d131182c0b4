!rows = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25:3}>>
!nibbles = tensor<3x!quant.uniform<i4:f32, 0.125>>
module attributes {tfl.description = "constants", tfl.metadata = {author = "me"}, tfl.schema_version = 3 : i32} {
  func.func @main() -> (tensor<3xf16>, tensor<300xi32>, tensor<2x!tf_type.string>, tensor<3xi1>, tensor<5xi2>, tensor<1xcomplex<f32>>, !rows, !nibbles, tensor<2x2xf32>, tensor<2xf32>, tensor<2x2xi4>, tensor<0xf32>) {
    %0 = "tfl.pseudo_const"() {value = dense<[1.0, 2.0, -0.5]> : tensor<3xf16>} : () -> tensor<3xf16> loc("halves")
    %1 = arith.constant dense<7> : tensor<300xi32> loc("splat")
    %2 = "tfl.pseudo_const"() {value = dense<["a", "b\00\FF"]> : tensor<2x!tf_type.string>} : () -> tensor<2x!tf_type.string> loc("a,b")
    %3 = "tfl.pseudo_const"() {value = dense<[true, false, true]> : tensor<3xi1>} : () -> tensor<3xi1> loc("flags")
    %4 = "tfl.pseudo_const"() {value = dense<[1, -2, 0, -1, 1]> : tensor<5xi2>} : () -> tensor<5xi2> loc("crumbs")
    %5 = "tfl.pseudo_const"() {value = dense<[(1.0, 2.0)]> : tensor<1xcomplex<f32>>} : () -> tensor<1xcomplex<f32>> loc("z")
    %6 = "tfl.pseudo_qconst"() {qtype = !rows, value = dense<[[1, -128], [3, 4]]> : tensor<2x2xi8>} : () -> !rows loc("rows")
    %7 = "tfl.pseudo_qconst"() {qtype = !nibbles, value = dense<-3> : tensor<3xi4>} : () -> !nibbles loc("nibbles")
    %8 = "tfl.pseudo_sparse_const"() {value = dense<0.0> : tensor<2x2xf32>, compressed_data = dense<[5.0, 6.0]> : tensor<2xf32>,
      s_param = #tfl.sparsity_parameter<traversal_order = [0, 1], block_map = [], dim_metadata =
        <format = DENSE, dense_size = 2, segments = [], indices = []>,
        <format = SPARSE_CSR, dense_size = 0, segments = [0, 1, 2], indices = [1, 0]>>} : () -> tensor<2x2xf32> loc("sparse")
    %9 = "tfl.external_const"() {external_buffer = #tfl.external_buffer<group_name = "w.bin", offset = 16, length = 8, packing = "">} : () -> tensor<2xf32> loc("external")
    %10 = "tfl.pseudo_const"() {value = dense<[[1, 2], [3, -8]]> : tensor<2x2xi4>,
      tfl.blockwise = {block_size = 2, quantized_dimension = 0, scales = dense<[0.5, 2.0]> : tensor<2xf16>}} : () -> tensor<2x2xi4> loc("blocks")
    %11 = "tfl.pseudo_const"() {value = dense<> : tensor<0xf32>} : () -> tensor<0xf32> loc("empty")
    return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11 : tensor<3xf16>, tensor<300xi32>, tensor<2x!tf_type.string>, tensor<3xi1>, tensor<5xi2>, tensor<1xcomplex<f32>>, !rows, !nibbles, tensor<2x2xf32>, tensor<2xf32>, tensor<2x2xi4>, tensor<0xf32>
  }
}
