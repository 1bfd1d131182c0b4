// RUN: --tf-legalize-hlo

func.func @one_broadcast_is_implicit(%a: tensor<2xf32>) -> (tensor<3x2xf32>) {
  %x = "mhlo.broadcast_in_dim"(%a) {broadcast_dimensions = dense<[1]> : tensor<1xi64>} : (tensor<2xf32>) -> (tensor<3x2xf32>)
  %r = "mhlo.subtract"(%x, %x)  : (tensor<3x2xf32>, tensor<3x2xf32>) -> (tensor<3x2xf32>)
  return %r : tensor<3x2xf32>
}

func.func @select_broadcasts(%a: tensor<2xf32>, %b: tensor<3x2xf32>, %c: tensor<3x2xi1>) -> (tensor<3x2xf32>) {
  %x = "mhlo.broadcast_in_dim"(%a) {broadcast_dimensions = dense<[1]> : tensor<1xi64>} : (tensor<2xf32>) -> (tensor<3x2xf32>)
  %r = "mhlo.select"(%c, %b, %x)  : (tensor<3x2xi1>, tensor<3x2xf32>, tensor<3x2xf32>) -> (tensor<3x2xf32>)
  return %r : tensor<3x2xf32>
}

func.func @not(%a: tensor<2xi32>) -> (tensor<2xi32>) {
  %r = "mhlo.not"(%a)  : (tensor<2xi32>) -> (tensor<2xi32>)
  return %r : tensor<2xi32>
}

func.func @logical_shift_of_signed(%a: tensor<2xi32>, %b: tensor<2xi32>) -> (tensor<2xi32>) {
  %r = "mhlo.shift_right_logical"(%a, %b)  : (tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>)
  return %r : tensor<2xi32>
}

func.func @clamp_whose_bounds_may_cross(%a: tensor<f32>, %b: tensor<2xf32>, %c: tensor<f32>) -> (tensor<2xf32>) {
  %r = "mhlo.clamp"(%a, %b, %c)  : (tensor<f32>, tensor<2xf32>, tensor<f32>) -> (tensor<2xf32>)
  return %r : tensor<2xf32>
}

func.func @sum_of_booleans_stays(%a: tensor<2xi1>, %b: tensor<2xi1>) -> (tensor<2xi1>) {
  %r = "mhlo.add"(%a, %b)  : (tensor<2xi1>, tensor<2xi1>) -> (tensor<2xi1>)
  return %r : tensor<2xi1>
}

func.func @constants_fold(%a: tensor<2xf32>) -> (tensor<2xf32>) {
  %x = mhlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %dead = mhlo.constant dense<1> : tensor<i32>
  %y = "mhlo.add"(%x, %x)  : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>)
  %r = "mhlo.add"(%y, %a)  : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>)
  return %r : tensor<2xf32>
}

func.func @broadcast_that_transposes(%a: tensor<2x3xf32>) -> (tensor<3x2x4xf32>) {
  %r = "mhlo.broadcast_in_dim"(%a) {broadcast_dimensions = dense<[1, 0]> : tensor<2xi64>} : (tensor<2x3xf32>) -> (tensor<3x2x4xf32>)
  return %r : tensor<3x2x4xf32>
}

func.func @broadcast(%a: tensor<2xf32>) -> (tensor<3x2xf32>) {
  %r = "mhlo.broadcast"(%a) {broadcast_sizes = dense<[3]> : tensor<1xi64>} : (tensor<2xf32>) -> (tensor<3x2xf32>)
  return %r : tensor<3x2xf32>
}

func.func @negative_pad(%a: tensor<2x3xf32>, %b: tensor<f32>) -> (tensor<3x4xf32>) {
  %r = "mhlo.pad"(%a, %b) {edge_padding_low = dense<[1, -1]> : tensor<2xi64>, edge_padding_high = dense<[0, 2]> : tensor<2xi64>, interior_padding = dense<[0, 0]> : tensor<2xi64>} : (tensor<2x3xf32>, tensor<f32>) -> (tensor<3x4xf32>)
  return %r : tensor<3x4xf32>
}

func.func @iota() -> (tensor<2x3xf32>) {
  %r = "mhlo.iota"() {iota_dimension = 0 : i64} : () -> (tensor<2x3xf32>)
  return %r : tensor<2x3xf32>
}

func.func @dynamic_slice(%a: tensor<4x6xf32>, %b: tensor<i32>, %c: tensor<i32>) -> (tensor<2x3xf32>) {
  %r = "mhlo.dynamic_slice"(%a, %b, %c) {slice_sizes = dense<[2, 3]> : tensor<2xi64>} : (tensor<4x6xf32>, tensor<i32>, tensor<i32>) -> (tensor<2x3xf32>)
  return %r : tensor<2x3xf32>
}

func.func @dot_general(%a: tensor<3x2x6x5x7xf32>, %b: tensor<7x3x4x5xf32>) -> (tensor<5x2x6x4xf32>) {
  %r = "mhlo.dot_general"(%a, %b) {dot_dimension_numbers = #mhlo.dot<lhs_batching_dimensions = [3], rhs_batching_dimensions = [3], lhs_contracting_dimensions = [0, 4], rhs_contracting_dimensions = [1, 0]>} : (tensor<3x2x6x5x7xf32>, tensor<7x3x4x5xf32>) -> (tensor<5x2x6x4xf32>)
  return %r : tensor<5x2x6x4xf32>
}

func.func @dot_of_unknown_size(%a: tensor<?x3xf32>, %b: tensor<3x4xf32>) -> (tensor<?x4xf32>) {
  %r = "mhlo.dot_general"(%a, %b) {dot_dimension_numbers = #mhlo.dot<lhs_batching_dimensions = [], rhs_batching_dimensions = [], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (tensor<?x3xf32>, tensor<3x4xf32>) -> (tensor<?x4xf32>)
  return %r : tensor<?x4xf32>
}

func.func @convolution_that_crops(%a: tensor<1x8x8x2xf32>, %b: tensor<3x3x2x4xf32>) -> (tensor<1x4x4x4xf32>) {
  %r = "mhlo.convolution"(%a, %b) {dimension_numbers = #mhlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>, feature_group_count = 1 : i64, batch_group_count = 1 : i64, window_strides = dense<[2, 1]> : tensor<2xi64>, lhs_dilation = dense<[1, 1]> : tensor<2xi64>, rhs_dilation = dense<[1, 2]> : tensor<2xi64>, padding = dense<[[2, 0], [-1, 1]]> : tensor<2x2xi64>} : (tensor<1x8x8x2xf32>, tensor<3x3x2x4xf32>) -> (tensor<1x4x4x4xf32>)
  return %r : tensor<1x4x4x4xf32>
}

func.func @depthwise(%a: tensor<1x8x8x2xf32>, %b: tensor<3x3x1x4xf32>) -> (tensor<1x6x6x4xf32>) {
  %r = "mhlo.convolution"(%a, %b) {dimension_numbers = #mhlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>, feature_group_count = 2 : i64, batch_group_count = 1 : i64, window_strides = dense<[1, 1]> : tensor<2xi64>, lhs_dilation = dense<[1, 1]> : tensor<2xi64>, rhs_dilation = dense<[1, 1]> : tensor<2xi64>, padding = dense<[[0, 0], [0, 0]]> : tensor<2x2xi64>} : (tensor<1x8x8x2xf32>, tensor<3x3x1x4xf32>) -> (tensor<1x6x6x4xf32>)
  return %r : tensor<1x6x6x4xf32>
}

func.func @one_dimensional(%a: tensor<1x8x2xf32>, %b: tensor<3x2x4xf32>) -> (tensor<1x6x4xf32>) {
  %r = "mhlo.convolution"(%a, %b) {dimension_numbers = #mhlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, feature_group_count = 1 : i64, batch_group_count = 1 : i64, window_strides = dense<[1]> : tensor<1xi64>, lhs_dilation = dense<[1]> : tensor<1xi64>, rhs_dilation = dense<[1]> : tensor<1xi64>, padding = dense<[[0, 0]]> : tensor<1x2xi64>} : (tensor<1x8x2xf32>, tensor<3x2x4xf32>) -> (tensor<1x6x4xf32>)
  return %r : tensor<1x6x4xf32>
}

func.func @transposed(%a: tensor<1x4x4x2xf32>, %b: tensor<3x3x4x2xf32>) -> (tensor<1x8x8x4xf32>) {
  %r = "mhlo.convolution"(%a, %b) {dimension_numbers = #mhlo.conv<[b, 0, 1, f]x[0, 1, o, i]->[b, 0, 1, f]>, feature_group_count = 1 : i64, batch_group_count = 1 : i64, window_strides = dense<[1, 1]> : tensor<2xi64>, lhs_dilation = dense<[2, 2]> : tensor<2xi64>, rhs_dilation = dense<[1, 1]> : tensor<2xi64>, padding = dense<[[2, 1], [2, 1]]> : tensor<2x2xi64>} : (tensor<1x4x4x2xf32>, tensor<3x3x4x2xf32>) -> (tensor<1x8x8x4xf32>)
  return %r : tensor<1x8x8x4xf32>
}

func.func @reversed_window(%a: tensor<1x8x8x2xf32>, %b: tensor<3x3x2x4xf32>) -> (tensor<1x6x6x4xf32>) {
  %r = "mhlo.convolution"(%a, %b) {dimension_numbers = #mhlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>, feature_group_count = 1 : i64, batch_group_count = 1 : i64, window_reversal = dense<true> : tensor<2xi1>} : (tensor<1x8x8x2xf32>, tensor<3x3x2x4xf32>) -> (tensor<1x6x6x4xf32>)
  return %r : tensor<1x6x6x4xf32>
}

func.func @sum_from_two(%a: tensor<2x3xf32>) -> (tensor<2xf32>) {
  %i = mhlo.constant dense<2.0> : tensor<f32>
  %r = "mhlo.reduce"(%a, %i) ({ ^bb0(%x: tensor<f32>, %y: tensor<f32>):
  %z = "mhlo.add"(%x, %y)  : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
  "mhlo.return"(%z) : (tensor<f32>) -> () }) {dimensions = dense<[1]> : tensor<1xi64>} : (tensor<2x3xf32>, tensor<f32>) -> (tensor<2xf32>)
  return %r : tensor<2xf32>
}

func.func @argmax(%a: tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2xi32>) {
  %k = mhlo.constant dense<0xFF800000> : tensor<f32>
  %z = mhlo.constant dense<0> : tensor<i32>
  %i = "mhlo.iota"() {iota_dimension = 1 : i64} : () -> (tensor<2x3xi32>)
  %r:2 = "mhlo.reduce"(%a, %i, %k, %z) ({ ^bb0(%x: tensor<f32>, %p: tensor<i32>, %y: tensor<f32>, %q: tensor<i32>):
  %g = "mhlo.compare"(%x, %y) {comparison_direction = #mhlo<comparison_direction GT>} : (tensor<f32>, tensor<f32>) -> (tensor<i1>)
  %n = "mhlo.compare"(%x, %x) {comparison_direction = #mhlo<comparison_direction NE>} : (tensor<f32>, tensor<f32>) -> (tensor<i1>)
  %o = "mhlo.or"(%g, %n)  : (tensor<i1>, tensor<i1>) -> (tensor<i1>)
  %v = "mhlo.select"(%o, %x, %y)  : (tensor<i1>, tensor<f32>, tensor<f32>) -> (tensor<f32>)
  %eq = "mhlo.compare"(%x, %y) {comparison_direction = #mhlo<comparison_direction EQ>} : (tensor<f32>, tensor<f32>) -> (tensor<i1>)
  %l = "mhlo.compare"(%p, %q) {comparison_direction = #mhlo<comparison_direction LT>} : (tensor<i32>, tensor<i32>) -> (tensor<i1>)
  %t = "mhlo.and"(%eq, %l)  : (tensor<i1>, tensor<i1>) -> (tensor<i1>)
  %u = "mhlo.or"(%o, %t)  : (tensor<i1>, tensor<i1>) -> (tensor<i1>)
  %w = "mhlo.select"(%u, %p, %q)  : (tensor<i1>, tensor<i32>, tensor<i32>) -> (tensor<i32>)
"mhlo.return"(%v, %w) : (tensor<f32>, tensor<i32>) -> () }) {dimensions = dense<[1]> : tensor<1xi64>} : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
  return %r#0, %r#1 : tensor<2xf32>, tensor<2xi32>
}

func.func @max_pool(%a: tensor<1x8x8x2xf32>) -> (tensor<1x4x4x2xf32>) {
  %i = mhlo.constant dense<0xFF800000> : tensor<f32>
  %r = "mhlo.reduce_window"(%a, %i) ({ ^bb0(%x: tensor<f32>, %y: tensor<f32>):
  %z = "mhlo.maximum"(%x, %y)  : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
  "mhlo.return"(%z) : (tensor<f32>) -> () }) {window_dimensions = dense<[1, 3, 3, 1]> : tensor<4xi64>, window_strides = dense<[1, 2, 2, 1]> : tensor<4xi64>, padding = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>} : (tensor<1x8x8x2xf32>, tensor<f32>) -> (tensor<1x4x4x2xf32>)
  return %r : tensor<1x4x4x2xf32>
}

func.func @running_sum(%a: tensor<2x4xf32>) -> (tensor<2x4xf32>) {
  %i = mhlo.constant dense<0.0> : tensor<f32>
  %r = "mhlo.reduce_window"(%a, %i) ({ ^bb0(%x: tensor<f32>, %y: tensor<f32>):
  %z = "mhlo.add"(%x, %y)  : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
  "mhlo.return"(%z) : (tensor<f32>) -> () }) {window_dimensions = dense<[1, 4]> : tensor<2xi64>, window_strides = dense<[1, 1]> : tensor<2xi64>, padding = dense<[[0, 0], [3, 0]]> : tensor<2x2xi64>} : (tensor<2x4xf32>, tensor<f32>) -> (tensor<2x4xf32>)
  return %r : tensor<2x4xf32>
}

func.func @gather_columns(%a: tensor<5x3xf32>, %b: tensor<4x1xi32>) -> (tensor<5x4xf32>) {
  %r = "mhlo.gather"(%a, %b) {dimension_numbers = #mhlo.gather<offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, slice_sizes = dense<[5, 1]> : tensor<2xi64>} : (tensor<5x3xf32>, tensor<4x1xi32>) -> (tensor<5x4xf32>)
  return %r : tensor<5x4xf32>
}

func.func @gather_windows(%a: tensor<5x3xf32>, %b: tensor<2x1xi32>) -> (tensor<2x2x3xf32>) {
  %r = "mhlo.gather"(%a, %b) {dimension_numbers = #mhlo.gather<offset_dims = [1, 2], collapsed_slice_dims = [], start_index_map = [0], index_vector_dim = 1>, slice_sizes = dense<[2, 3]> : tensor<2xi64>} : (tensor<5x3xf32>, tensor<2x1xi32>) -> (tensor<2x2x3xf32>)
  return %r : tensor<2x2x3xf32>
}

func.func @top_k(%a: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2x3xi32>) {
  %i = "mhlo.iota"() {iota_dimension = 1 : i64} : () -> (tensor<2x3xi32>)
  %r:2 = "mhlo.sort"(%a, %i) ({ ^bb0(%x: tensor<f32>, %y: tensor<f32>, %p: tensor<i32>, %q: tensor<i32>):
  %z = "mhlo.compare"(%x, %y) {comparison_direction = #mhlo<comparison_direction GT>, compare_type = #mhlo<comparison_type TOTALORDER>} : (tensor<f32>, tensor<f32>) -> (tensor<i1>)
"mhlo.return"(%z) : (tensor<i1>) -> () }) {dimension = 1 : i64, is_stable = true} : (tensor<2x3xf32>, tensor<2x3xi32>) -> (tensor<2x3xf32>, tensor<2x3xi32>)
  return %r#0, %r#1 : tensor<2x3xf32>, tensor<2x3xi32>
}

func.func @loop(%a: tensor<i32>, %b: tensor<i32>) -> (tensor<i32>) {
  %r = "mhlo.while"(%a) ({ ^bb0(%x: tensor<i32>):
  %z = "mhlo.compare"(%x, %b) {comparison_direction = #mhlo<comparison_direction LT>} : (tensor<i32>, tensor<i32>) -> (tensor<i1>)
"mhlo.return"(%z) : (tensor<i1>) -> () }, { ^bb0(%x: tensor<i32>):
  %u = mhlo.constant dense<1> : tensor<i32>
  %z = "mhlo.add"(%x, %u)  : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
"mhlo.return"(%z) : (tensor<i32>) -> () })  : (tensor<i32>) -> (tensor<i32>)
  return %r : tensor<i32>
}

func.func @branch(%a: tensor<i1>, %b: tensor<f32>) -> (tensor<f32>) {
  %r = "mhlo.if"(%a) ({
  %z = "mhlo.negate"(%b)  : (tensor<f32>) -> (tensor<f32>)
"mhlo.return"(%z) : (tensor<f32>) -> () }, {
"mhlo.return"(%b) : (tensor<f32>) -> () })  : (tensor<i1>) -> (tensor<f32>)
  return %r : tensor<f32>
}

// -----

// The ops in a region are converted, though its owner is not.
func.func @bitwise_reduction_stays(%a: tensor<2x3xi32>) -> (tensor<2xi32>) {
  %i = mhlo.constant dense<-1> : tensor<i32>
  %r = "mhlo.reduce"(%a, %i) ({ ^bb0(%x: tensor<i32>, %y: tensor<i32>):
  %z = "mhlo.and"(%x, %y)  : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
  "mhlo.return"(%z) : (tensor<i32>) -> () }) {dimensions = dense<[1]> : tensor<1xi64>} : (tensor<2x3xi32>, tensor<i32>) -> (tensor<2xi32>)
  return %r : tensor<2xi32>
}

func.func @average_pool(%a: tensor<1x8x8x2xf32>) -> (tensor<1x4x4x2xf32>) {
  %i = mhlo.constant dense<0.0> : tensor<f32>
  %w = "mhlo.reduce_window"(%a, %i) ({ ^bb0(%x: tensor<f32>, %y: tensor<f32>):
  %z = "mhlo.add"(%x, %y)  : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
  "mhlo.return"(%z) : (tensor<f32>) -> () }) {window_dimensions = dense<[1, 2, 2, 1]> : tensor<4xi64>, window_strides = dense<[1, 2, 2, 1]> : tensor<4xi64>, padding = dense<[[0, 0], [0, 0], [0, 0], [0, 0]]> : tensor<4x2xi64>} : (tensor<1x8x8x2xf32>, tensor<f32>) -> (tensor<1x4x4x2xf32>)
  %n = mhlo.constant dense<4.0> : tensor<1x4x4x2xf32>
  %r = "mhlo.divide"(%w, %n)  : (tensor<1x4x4x2xf32>, tensor<1x4x4x2xf32>) -> (tensor<1x4x4x2xf32>)
  return %r : tensor<1x4x4x2xf32>
}

func.func @scatter_stays(%a: tensor<5x3xf32>, %b: tensor<4x1xi32>, %c: tensor<4x3xf32>) -> (tensor<5x3xf32>) {
  %r = "mhlo.scatter"(%a, %b, %c) ({ ^bb0(%x: tensor<f32>, %y: tensor<f32>):
  %z = "mhlo.add"(%x, %y)  : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
  "mhlo.return"(%z) : (tensor<f32>) -> () }) {scatter_dimension_numbers = #mhlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<5x3xf32>, tensor<4x1xi32>, tensor<4x3xf32>) -> (tensor<5x3xf32>)
  return %r : tensor<5x3xf32>
}
