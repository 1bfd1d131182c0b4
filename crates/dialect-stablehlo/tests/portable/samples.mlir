// One module for each way in which VHLO differs from StableHLO. `tests/reference/portable.py` has
// TensorFlow write and read each at every version.
!v = tensor<4xf32>
!m = tensor<4x4xf32>
!s = tensor<f32>
!t = !stablehlo.token
// -----
module @named attributes {jax.flag = true, mhlo.num_replicas = 1 : i32} {
func.func public @main(%v: !v {jax.name = "v"}) -> (!v {jax.result = [1, 2.5 : f32, {a = i8}]}) attributes {x.note = dense<[1, 2]> : tensor<2xi32>} {
  %0 = call @helper(%v) {x.symbol = @helper} : (!v) -> !v
  return %0 : !v
}
func.func private @helper(%v: !v) -> !v {
  %0 = stablehlo.add %v, %v {x.sizes = array<i64: 1, 2>} : !v
  return %0 : !v
}
}
// -----
func.func @main(%v: !v, %m: !m, %s: !s, %i: tensor<i32>, %shape: tensor<2xi32>) {
  %0 = stablehlo.broadcast_in_dim %v, dims = [1] : (!v) -> !m
  %1 = stablehlo.broadcast %v, sizes = [4] : (!v) -> !m
  %2 = stablehlo.transpose %m, dims = [1, 0] : (!m) -> !m
  %3 = stablehlo.slice %m [0:2, 0:4:2] : (!m) -> tensor<2x2xf32>
  %4 = stablehlo.pad %v, %s, low = [1], high = [-1], interior = [0] : (!v, !s) -> !v
  %5 = stablehlo.reverse %m, dims = [0, 1] : !m
  %6 = stablehlo.dynamic_slice %v, %i, sizes = [2] : (!v, tensor<i32>) -> tensor<2xf32>
  %7 = stablehlo.concatenate %v, %v, dim = 0 : (!v, !v) -> tensor<8xf32>
  %8 = stablehlo.iota dim = 0 : !v
  %9 = stablehlo.dynamic_iota %shape, dim = 1 : (tensor<2xi32>) -> tensor<?x?xf32>
  %10 = stablehlo.dynamic_broadcast_in_dim %v, %shape, dims = [1] : (!v, tensor<2xi32>) -> tensor<?x4xf32>
  %11 = stablehlo.dynamic_broadcast_in_dim %v, %shape, dims = [1] {known_nonexpanding_dimensions = array<i64: 0>} : (!v, tensor<2xi32>) -> tensor<?x4xf32>
  %12 = stablehlo.get_dimension_size %v, dim = 0 : (!v) -> tensor<i32>
  %13 = stablehlo.set_dimension_size %v, %i, dim = 0 : (!v, tensor<i32>) -> tensor<?xf32, #stablehlo.bounds<4>>
  %14 = stablehlo.tuple %v, %s : tuple<!v, !s>
  %15 = stablehlo.get_tuple_element %14[1] : (tuple<!v, !s>) -> !s
  %16 = stablehlo.reduce_precision %v, format = e5m10 : !v
  %17 = stablehlo.broadcast_in_dim %s, dims = [] : (!s) -> !m
  return
}
// -----
func.func @main(%any: tensor<*xi16>) {
  %0 = stablehlo.constant dense<[true, false, true, true, false, false, false, false, true]> : tensor<9xi1>
  %1 = stablehlo.constant dense<true> : tensor<100xi1>
  %2 = stablehlo.constant dense<[(1.0, -2.0), (0.5, 3.0)]> : tensor<2xcomplex<f32>>
  %3 = stablehlo.constant dense<[-8, 7]> : tensor<2xi4>
  %4 = stablehlo.constant dense<> : tensor<0xui64>
  %5 = stablehlo.constant dense<1.5> : tensor<1000000x1000000xbf16>
  return
}
// -----
func.func @main(%v: !v, %m: !m, %s: !s, %z: tensor<4xcomplex<f32>>, %state: tensor<2xui64>) {
  %0 = stablehlo.compare LT, %v, %v : (!v, !v) -> tensor<4xi1>
  %1 = stablehlo.compare GE, %v, %v, TOTALORDER : (!v, !v) -> tensor<4xi1>
  %2 = stablehlo.cholesky %m : !m
  %3 = stablehlo.cholesky %m, lower = true : !m
  %4 = stablehlo.fft %z, type = IFFT, length = [4] : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  %shape = stablehlo.constant dense<4> : tensor<1xi64>
  %5 = stablehlo.rng %s, %s, %shape, distribution = NORMAL : (!s, !s, tensor<1xi64>) -> !v
  %6:2 = stablehlo.rng_bit_generator %state, algorithm = DEFAULT : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
  %7 = "stablehlo.triangular_solve"(%m, %m) {left_side = true, lower = false, transpose_a = #stablehlo<transpose ADJOINT>, unit_diagonal = false} : (!m, !m) -> !m
  %8 = "stablehlo.batch_norm_inference"(%m, %v, %v, %v, %v) {epsilon = 0.001 : f32, feature_index = 0} : (!m, !v, !v, !v, !v) -> !m
  %9 = stablehlo.einsum %m, %m, config = "ab,bc->ac" : (!m, !m) -> !m
  %10 = stablehlo.exponential %v : !v
  return
}
// -----
func.func @main(%m: !m) {
  %0 = stablehlo.dot %m, %m : (!m, !m) -> !m
  %1 = stablehlo.dot %m, %m, precision = [HIGH, DEFAULT] : (!m, !m) -> !m
  %2 = stablehlo.dot_general %m, %m, contracting_dims = [1] x [0] : (!m, !m) -> !m
  %3 = stablehlo.dot_general %m, %m, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (!m, !m) -> !v
  return
}
// -----
func.func @main(%m: !m) {
  %0 = stablehlo.dot_general %m, %m, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false> : (!m, !m) -> !m
  return
}
// -----
func.func @main(%x: tensor<1x4x4x1xf32>, %k: tensor<1x1x1x1xf32>) {
  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1, feature_group_count = 1} : (tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x4x4x1xf32>
  %1 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[0, 1, o, i]->[f, b, 0, 1], window = {stride = [2, 1], pad = [[0, 2], [0, 0]], lhs_dilate = [1, 1], rhs_dilate = [1, 2], reverse = [true, false]} {batch_group_count = 1, feature_group_count = 1, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]} : (tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x1x3x4xf32>
  return
}
// -----
func.func @main(%x: tensor<1x4x1xf32>, %k: tensor<1x1x1xf32>, %pad: tensor<1x2xi32>) {
  %0 = "stablehlo.dynamic_conv"(%x, %k, %pad) {batch_group_count = 1, dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, feature_group_count = 1} : (tensor<1x4x1xf32>, tensor<1x1x1xf32>, tensor<1x2xi32>) -> tensor<1x?x1xf32>
  return
}
// -----
func.func @main(%m: !m, %at: tensor<4x1xi32>, %sizes: tensor<2xi32>) {
  %0 = "stablehlo.gather"(%m, %at) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>} : (!m, tensor<4x1xi32>) -> !m
  %1 = "stablehlo.dynamic_gather"(%m, %at, %sizes) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = true} : (!m, tensor<4x1xi32>, tensor<2xi32>) -> tensor<4x?xf32>
  %2 = "stablehlo.scatter"(%m, %at, %m) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %b : !s
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = true} : (!m, tensor<4x1xi32>, !m) -> !m
  return
}
// -----
func.func @main(%m: !m, %at: tensor<4x1xi32>) {
  %0 = "stablehlo.gather"(%m, %at) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>} : (!m, tensor<4x1xi32>) -> !v
  return
}
// -----
func.func @main(%v: !v, %s: !s, %p: tensor<i1>) {
  %0 = stablehlo.reduce(%v init: %s) applies stablehlo.add across dimensions = [0] : (!v, !s) -> !s
  %1 = "stablehlo.reduce_window"(%v, %s) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %a : !s
  }) {window_dimensions = array<i64: 1>} : (!v, !s) -> !v
  %2 = "stablehlo.reduce_window"(%v, %s) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %a : !s
  }) {padding = dense<[[3, 0]]> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 4>, window_strides = array<i64: 2>} : (!v, !s) -> tensor<2xf32>
  %3 = "stablehlo.select_and_scatter"(%v, %v, %s) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %p : tensor<i1>
  }, {
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %a : !s
  }) {window_dimensions = array<i64: 1>} : (!v, !v, !s) -> !v
  %4 = "stablehlo.sort"(%v) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %p : tensor<i1>
  }) : (!v) -> !v
  %5 = "stablehlo.sort"(%v) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %p : tensor<i1>
  }) {dimension = 0, is_stable = true} : (!v) -> !v
  %6 = "stablehlo.map"(%v) ({
  ^bb0(%a: !s):
    stablehlo.return %a : !s
  }) {dimensions = array<i64: 0>} : (!v) -> !v
  %7 = stablehlo.while(%x = %v) : !v cond {
    stablehlo.return %p : tensor<i1>
  } do {
    stablehlo.return %x : !v
  }
  return
}
// -----
func.func @main(%v: !v) {
  %0 = stablehlo.custom_call @plain(%v) : (!v) -> !v
  %1 = stablehlo.custom_call @full(%v) {api_version = 2 : i32, backend_config = "bytes\00", called_computations = [@main], has_side_effect = true, operand_layouts = [dense<0> : tensor<1xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<0> : tensor<1xindex>]} : (!v) -> !v
  %2 = stablehlo.custom_call @source() {operand_layouts = [], result_layouts = [dense<0> : tensor<1xindex>]} : () -> !v
  stablehlo.custom_call @empty() {api_version = 0 : i32, operand_layouts = [], result_layouts = []} : () -> ()
  return
}
// -----
func.func @main(%v: !v) {
  %0 = stablehlo.custom_call @typed(%v) {api_version = 4 : i32, backend_config = {size = 3 : ui8}} : (!v) -> !v
  %1 = stablehlo.custom_call @typed(%v) {api_version = 4 : i32, backend_config = {}} : (!v) -> !v
  return
}
// -----
func.func @main(%v: !v) {
  %0 = stablehlo.custom_call @typed(%v) {api_version = 4 : i32} : (!v) -> !v
  return
}
// -----
func.func @main(%v: !v) -> !v {
  %0 = stablehlo.composite "my.op" %v {decomposition = @main} : (!v) -> !v
  %1 = stablehlo.composite "my.op" %0 {composite_attributes = {k = 1}, decomposition = @main, version = 2 : i32} : (!v) -> !v
  return %1 : !v
}
// -----
func.func @main(%v: !v, %t: !t) {
  %0:2 = "stablehlo.infeed"(%t) : (!t) -> (!v, !t)
  %1:2 = "stablehlo.infeed"(%t) {infeed_config = "x", layout = [[0]]} : (!t) -> (!v, !t)
  %2 = "stablehlo.outfeed"(%v, %t) : (!v, !t) -> !t
  %3 = "stablehlo.send"(%v, %t) {channel_handle = #stablehlo.channel_handle<handle = 5, type = 2>, is_host_transfer = true} : (!v, !t) -> !t
  %4:2 = "stablehlo.recv"(%t) {channel_handle = #stablehlo.channel_handle<handle = 6, type = 3>, is_host_transfer = true} : (!t) -> (!v, !t)
  return
}
// -----
func.func @main(%v: !v, %t: !t) {
  %0 = "stablehlo.send"(%v, %t) {channel_handle = #stablehlo.channel_handle<handle = 0, type = 1>, source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!v, !t) -> !t
  return
}
// -----
func.func @main(%v: !v) {
  %0 = "stablehlo.all_gather"(%v) {all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (!v) -> tensor<8xf32>
  %1 = "stablehlo.all_reduce"(%v) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %a : !s
  }) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids} : (!v) -> !v
  %2 = "stablehlo.all_to_all"(%v) {concat_dimension = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, split_count = 2, split_dimension = 0} : (!v) -> !v
  %3 = "stablehlo.collective_permute"(%v) {channel_handle = #stablehlo.channel_handle<handle = 2, type = 0>, source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!v) -> !v
  %4 = "stablehlo.reduce_scatter"(%v) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %a : !s
  }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, scatter_dimension = 0} : (!v) -> tensor<2xf32>
  return
}
// -----
func.func @main(%v: !v) {
  %0:2 = "stablehlo.all_gather"(%v, %v) {all_gather_dim = 0, replica_groups = dense<[[0]]> : tensor<1x1xi64>} : (!v, !v) -> (!v, !v)
  return
}
// -----
func.func @main(%v: !v) {
  %0 = "stablehlo.collective_broadcast"(%v) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (!v) -> !v
  return
}
// -----
func.func @main(%v: !v, %zero: tensor<f64>) {
  %0 = "stablehlo.reduce"(%v, %zero) ({
  ^bb0(%a: tensor<f64>, %b: tensor<f64>):
    stablehlo.return %a : tensor<f64>
  }) {dimensions = array<i64: 0>} : (!v, tensor<f64>) -> tensor<f64>
  return
}
// -----
func.func @main(%v: !v) {
  %0 = stablehlo.tan %v : !v
  return
}
// -----
func.func @main(%v: !v) {
  %0 = stablehlo.exponential %v {result_accuracy = #stablehlo.result_accuracy<atol = 1.0e-5, ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : !v
  return
}
// -----
func.func @main(%v: !v) {
  %0 = stablehlo.log %v {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : !v
  return
}
// -----
func.func @main(%q: tensor<4x!quant.uniform<i8<-127:127>:f32, 0.5:-3>>, %e: tensor<f8E4M3FN>, %i: index) {
  return
}
// -----
func.func @main(%q: tensor<2x!quant.uniform<u8:f32:0, {0.5:3, 0.25}>>) {
  return
}
// -----
func.func @main(%a: tensor<ui2>, %b: tensor<f4E2M1FN>) {
  return
}
// -----
func.func @main(%buffer: memref<2x3xf32>) {
  return
}
// -----
func.func @main(%v: !v) {
  %0 = stablehlo.add %v, %v {x.unit, x.nested = [{map = affine_map<(i) -> (i)>}]} : !v
  return
}
// -----
func.func @main(%v: !v) -> !v {
  %0 = chlo.lgamma %v : !v -> !v
  return %0 : !v
}
