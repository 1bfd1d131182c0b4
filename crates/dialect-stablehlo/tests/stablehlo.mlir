module {
  func.func @abs(%arg0: tensor<2xcomplex<f32>>) -> tensor<2xf32> {
    %0 = stablehlo.abs %arg0 : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @abs_2(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.abs %arg0 {x} : tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @add(%arg0: tensor<2xf32>, %arg1: tensor<?xf32>) -> tensor<2xf32> {
    %0 = stablehlo.add %arg0, %arg1 {x = 1 : i64} : (tensor<2xf32>, tensor<?xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @add_2(%arg0: tensor<?xf32, #stablehlo.bounds<4>>, %arg1: tensor<?xf32, #stablehlo.bounds<4>>) -> tensor<?xf32, #stablehlo.bounds<4>> {
    %0 = stablehlo.add %arg0, %arg1 : tensor<?xf32, #stablehlo.bounds<4>>
    return %0 : tensor<?xf32, #stablehlo.bounds<4>>
  }
  func.func @add_3(%arg0: tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>, %arg1: tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>) -> tensor<2x!quant.uniform<i8:f32, 2.500000e+00:3>> {
    %0 = stablehlo.add %arg0, %arg1 : (tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>, tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>) -> tensor<2x!quant.uniform<i8:f32, 2.500000e+00:3>>
    return %0 : tensor<2x!quant.uniform<i8:f32, 2.500000e+00:3>>
  }
  func.func @after_all(%arg0: !stablehlo.token, %arg1: !stablehlo.token) -> !stablehlo.token {
    %0 = stablehlo.after_all %arg0, %arg1 {x} : !stablehlo.token
    return %0 : !stablehlo.token
  }
  func.func @after_all_2() -> !stablehlo.token {
    %0 = stablehlo.after_all  : !stablehlo.token
    return %0 : !stablehlo.token
  }
  func.func @create_token() -> !stablehlo.token {
    %0 = stablehlo.create_token {x} : !stablehlo.token
    return %0 : !stablehlo.token
  }
  func.func @all_gather(%arg0: tensor<2xf32>) -> tensor<4xf32> {
    %0 = "stablehlo.all_gather"(%arg0) <{all_gather_dim = 0 : i64, channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}> : (tensor<2xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @all_reduce(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = "stablehlo.all_reduce"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %1 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }) : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @all_to_all(%arg0: tensor<2x3xf32>) -> tensor<1x6xf32> {
    %0 = "stablehlo.all_to_all"(%arg0) <{concat_dimension = 1 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, split_count = 2 : i64, split_dimension = 0 : i64}> : (tensor<2x3xf32>) -> tensor<1x6xf32>
    return %0 : tensor<1x6xf32>
  }
  func.func @reduce_scatter(%arg0: tensor<2xf32>) -> tensor<1xf32> {
    %0 = "stablehlo.reduce_scatter"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, scatter_dimension = 0 : i64}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %1 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }) : (tensor<2xf32>) -> tensor<1xf32>
    return %0 : tensor<1xf32>
  }
  func.func @collective_broadcast(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = "stablehlo.collective_broadcast"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @collective_permute(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = "stablehlo.collective_permute"(%arg0) <{source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @cross_replica_sum(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = "stablehlo.cross-replica-sum"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @batch_norm_grad(%arg0: tensor<2x3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>, %arg3: tensor<3xf32>, %arg4: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) {
    %grad_operand, %grad_scale, %grad_offset = "stablehlo.batch_norm_grad"(%arg0, %arg1, %arg2, %arg3, %arg4) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>)
    return %grad_operand, %grad_scale, %grad_offset : tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>
  }
  func.func @batch_norm_inference(%arg0: tensor<2x3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>, %arg3: tensor<3xf32>, %arg4: tensor<3xf32>) -> tensor<2x3xf32> {
    %0 = "stablehlo.batch_norm_inference"(%arg0, %arg1, %arg2, %arg3, %arg4) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
    return %0 : tensor<2x3xf32>
  }
  func.func @batch_norm_training(%arg0: tensor<2x3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>) -> (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) {
    %output, %batch_mean, %batch_var = "stablehlo.batch_norm_training"(%arg0, %arg1, %arg2) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>)
    return %output, %batch_mean, %batch_var : tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>
  }
  func.func @bitcast_convert(%arg0: tensor<2xf32>) -> tensor<2x4xi8> {
    %0 = stablehlo.bitcast_convert %arg0 {x} : (tensor<2xf32>) -> tensor<2x4xi8>
    return %0 : tensor<2x4xi8>
  }
  func.func @bitcast_convert_2(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.bitcast_convert %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @broadcast(%arg0: tensor<2xf32>) -> tensor<3x2xf32> {
    %0 = stablehlo.broadcast %arg0, sizes = [3] {x} : (tensor<2xf32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
  func.func @broadcast_in_dim(%arg0: tensor<f32>) -> tensor<3x2xf32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [] {x} : (tensor<f32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
  func.func @if_2(%arg0: tensor<i1>) {
    "stablehlo.if"(%arg0) ({
      stablehlo.return 
    }, {
      stablehlo.return 
    }) : (tensor<i1>) -> ()
    return
  }
  func.func @cholesky(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %0 = stablehlo.cholesky %arg0, lower = true {x} : tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
  func.func @cholesky_2(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %0 = stablehlo.cholesky %arg0 : tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
  func.func @cholesky_3(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %0 = stablehlo.cholesky %arg0 : tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
  func.func @clamp(%arg0: tensor<f32>, %arg1: tensor<2xf32>, %arg2: tensor<f32>) -> tensor<2xf32> {
    %0 = stablehlo.clamp %arg0, %arg1, %arg2 {x} : (tensor<f32>, tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @clamp_2(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.clamp %arg0, %arg1, %arg2 : tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @compare(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xi1> {
    %0 = stablehlo.compare  LT, %arg0, %arg1 {x} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    return %0 : tensor<2xi1>
  }
  func.func @compare_2(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xi1> {
    %0 = stablehlo.compare  LT, %arg0, %arg1,  NOTYPE : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    return %0 : tensor<2xi1>
  }
  func.func @complex(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xcomplex<f32>> {
    %0 = stablehlo.complex %arg0, %arg1 {x} : tensor<2xcomplex<f32>>
    return %0 : tensor<2xcomplex<f32>>
  }
  func.func @complex_2(%arg0: tensor<2xf32>, %arg1: tensor<?xf32>) -> tensor<2xcomplex<f32>> {
    %0 = stablehlo.complex %arg0, %arg1 : (tensor<2xf32>, tensor<?xf32>) -> tensor<2xcomplex<f32>>
    return %0 : tensor<2xcomplex<f32>>
  }
  func.func @composite(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.composite "a.b" %arg0 {composite_attributes = {k = 1 : i64}, decomposition = @composite, version = 2 : i32, x} : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @composite_2() -> tensor<2xf32> {
    %0 = stablehlo.composite "a.b"  {decomposition = @composite_2} : () -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @concatenate(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>) -> tensor<5xf32> {
    %0 = stablehlo.concatenate %arg0, %arg1, dim = 0 {x} : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
    return %0 : tensor<5xf32>
  }
  func.func @constant() -> tensor<2xi1> {
    %c = stablehlo.constant {x} dense<true> : tensor<2xi1>
    return %c : tensor<2xi1>
  }
  func.func @constant_2() -> tensor<complex<f32>> {
    %cst = stablehlo.constant dense<(1.000000e+00,2.000000e+00)> : tensor<complex<f32>>
    return %cst : tensor<complex<f32>>
  }
  func.func @constant_3() -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>> {
    %cst = stablehlo.constant() <{value = dense<1> : tensor<2xi8>}> : () -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>
    return %cst : tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>
  }
  func.func @convert(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.convert %arg0 {x} : tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @convert_2(%arg0: tensor<2xf32>) -> tensor<2xi4> {
    %0 = stablehlo.convert %arg0 : (tensor<2xf32>) -> tensor<2xi4>
    return %0 : tensor<2xi4>
  }
  func.func @convolution(%arg0: tensor<1x5x2xf32>, %arg1: tensor<3x2x4xf32>) -> tensor<1x3x4xf32> {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[1, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGH>, #stablehlo<precision DEFAULT>], x} : (tensor<1x5x2xf32>, tensor<3x2x4xf32>) -> tensor<1x3x4xf32>
    return %0 : tensor<1x3x4xf32>
  }
  func.func @convolution_2(%arg0: tensor<1x2xf32>, %arg1: tensor<2x4xf32>) -> tensor<1x4xf32> {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f]x[i, o]->[b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2xf32>, tensor<2x4xf32>) -> tensor<1x4xf32>
    return %0 : tensor<1x4xf32>
  }
  func.func @dynamic_conv(%arg0: tensor<1x5x2xf32>, %arg1: tensor<3x2x4xf32>, %arg2: tensor<1x2xi32>) -> tensor<1x?x4xf32> {
    %0 = "stablehlo.dynamic_conv"(%arg0, %arg1, %arg2) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, feature_group_count = 1 : i64}> : (tensor<1x5x2xf32>, tensor<3x2x4xf32>, tensor<1x2xi32>) -> tensor<1x?x4xf32>
    return %0 : tensor<1x?x4xf32>
  }
  func.func @custom_call(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.custom_call @"a b"(%arg0) {backend_config = "", x} : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @custom_call_2(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.custom_call @f(%arg0) {api_version = 4 : i32, backend_config = {k = 1 : i64}, operand_layouts = [dense<0> : tensor<1xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<0> : tensor<1xindex>]} : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @dot(%arg0: tensor<2x3xf32>, %arg1: tensor<3xf32>) -> tensor<2xf32> {
    %0 = stablehlo.dot %arg0, %arg1, precision = [HIGH, DEFAULT] {x} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @dot_2(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<f32> {
    %0 = stablehlo.dot %arg0, %arg1, precision = [] : (tensor<3xf32>, tensor<3xf32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
  func.func @dot_general(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<2xf32> {
    %0 = stablehlo.dot_general %arg0, %arg1, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> {x} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @dot_general_2(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>) -> tensor<2x3xf32> {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [] x [] : (tensor<2xf32>, tensor<3xf32>) -> tensor<2x3xf32>
    return %0 : tensor<2x3xf32>
  }
  func.func @dynamic_broadcast_in_dim(%arg0: tensor<?xf32>, %arg1: tensor<2xindex>) -> tensor<?x?xf32> {
    %0 = stablehlo.dynamic_broadcast_in_dim %arg0, %arg1, dims = [1] {known_expanding_dimensions = array<i64: 0>, known_nonexpanding_dimensions = array<i64>, x} : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
    return %0 : tensor<?x?xf32>
  }
  func.func @dynamic_gather(%arg0: tensor<4x?xf32>, %arg1: tensor<2x1xi32>, %arg2: tensor<2xi32>) -> tensor<2x?xf32> {
    %0 = "stablehlo.dynamic_gather"(%arg0, %arg1, %arg2) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}> : (tensor<4x?xf32>, tensor<2x1xi32>, tensor<2xi32>) -> tensor<2x?xf32>
    return %0 : tensor<2x?xf32>
  }
  func.func @gather(%arg0: tensor<4x3xf32>, %arg1: tensor<1x4xi32>) -> tensor<4xf32> {
    %0 = "stablehlo.gather"(%arg0, %arg1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [1], start_index_map = [1]>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1>}> : (tensor<4x3xf32>, tensor<1x4xi32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @dynamic_iota(%arg0: tensor<1xi32>) -> tensor<?xf32> {
    %0 = stablehlo.dynamic_iota %arg0, dim = 0 {x} : (tensor<1xi32>) -> tensor<?xf32>
    return %0 : tensor<?xf32>
  }
  func.func @dynamic_pad(%arg0: tensor<?xf32>, %arg1: tensor<f32>, %arg2: tensor<1xi32>, %arg3: tensor<1xi32>, %arg4: tensor<1xi32>) -> tensor<?xf32> {
    %0 = stablehlo.dynamic_pad %arg0, %arg1, %arg2, %arg3, %arg4 {x} : (tensor<?xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
    return %0 : tensor<?xf32>
  }
  func.func @dynamic_reshape(%arg0: tensor<?xf32>, %arg1: tensor<2xi32>) -> tensor<?x2xf32> {
    %0 = stablehlo.dynamic_reshape %arg0, %arg1 {x} : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x2xf32>
    return %0 : tensor<?x2xf32>
  }
  func.func @dynamic_slice(%arg0: tensor<3x3xf32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<1x2xf32> {
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %arg2, sizes = [1, 2] {x} : (tensor<3x3xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    return %0 : tensor<1x2xf32>
  }
  func.func @dynamic_update_slice(%arg0: tensor<3xf32>, %arg1: tensor<2xf32>, %arg2: tensor<i32>) -> tensor<3xf32> {
    %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2 {x} : (tensor<3xf32>, tensor<2xf32>, tensor<i32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @real_dynamic_slice(%arg0: tensor<?xf32>, %arg1: tensor<1xi32>, %arg2: tensor<1xi32>, %arg3: tensor<1xi32>) -> tensor<?xf32> {
    %0 = stablehlo.real_dynamic_slice %arg0, %arg1, %arg2, %arg3 {x} : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
    return %0 : tensor<?xf32>
  }
  func.func @einsum(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<f32> {
    %0 = stablehlo.einsum %arg0, %arg1, config = "a,a->" {x} : (tensor<3xf32>, tensor<3xf32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
  func.func @unary_einsum(%arg0: tensor<3xf32>) -> tensor<f32> {
    %0 = stablehlo.unary_einsum %arg0, config = "a->" {x} : (tensor<3xf32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
  func.func @exponential(%arg0: tensor<3xf32>) -> tensor<3xf32> {
    %0 = stablehlo.exponential %arg0 {result_accuracy = #stablehlo.result_accuracy<atol = 1.000000e-05, rtol = 5.000000e-01, ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @exponential_2(%arg0: tensor<3xf32>) -> tensor<3xf32> {
    %0 = stablehlo.exponential %arg0 : tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @tanh(%arg0: tensor<3xf32>) -> tensor<3xf32> {
    %0 = stablehlo.tanh %arg0 {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @fft(%arg0: tensor<4xf32>) -> tensor<3xcomplex<f32>> {
    %0 = stablehlo.fft %arg0, type =  RFFT, length = [4] {x} : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
    return %0 : tensor<3xcomplex<f32>>
  }
  func.func @get_dimension_size(%arg0: tensor<?xf32>) -> tensor<i32> {
    %0 = stablehlo.get_dimension_size %arg0, dim = 0 {x} : (tensor<?xf32>) -> tensor<i32>
    return %0 : tensor<i32>
  }
  func.func @set_dimension_size(%arg0: tensor<4xf32>, %arg1: tensor<i32>) -> tensor<?xf32, #stablehlo.bounds<4>> {
    %0 = stablehlo.set_dimension_size %arg0, %arg1, dim = 0 {x} : (tensor<4xf32>, tensor<i32>) -> tensor<?xf32, #stablehlo.bounds<4>>
    return %0 : tensor<?xf32, #stablehlo.bounds<4>>
  }
  func.func @get_tuple_element(%arg0: tuple<tensor<f32>, tensor<i32>>) -> tensor<i32> {
    %0 = stablehlo.get_tuple_element %arg0[1] {x} : (tuple<tensor<f32>, tensor<i32>>) -> tensor<i32>
    return %0 : tensor<i32>
  }
  func.func @tuple(%arg0: tensor<f32>, %arg1: !stablehlo.token) -> tuple<tensor<f32>, !stablehlo.token> {
    %0 = stablehlo.tuple %arg0, %arg1 {x} : tuple<tensor<f32>, !stablehlo.token>
    return %0 : tuple<tensor<f32>, !stablehlo.token>
  }
  func.func @tuple_2() -> tuple<> {
    %0 = stablehlo.tuple  : tuple<>
    return %0 : tuple<>
  }
  func.func @imag(%arg0: tensor<2xcomplex<f32>>) -> tensor<2xf32> {
    %0 = stablehlo.imag %arg0 : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @real(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.real %arg0 : tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @infeed(%arg0: !stablehlo.token) -> (tensor<2xf32>, !stablehlo.token) {
    %0:2 = "stablehlo.infeed"(%arg0) <{infeed_config = "", layout = [[0]]}> : (!stablehlo.token) -> (tensor<2xf32>, !stablehlo.token)
    return %0#0, %0#1 : tensor<2xf32>, !stablehlo.token
  }
  func.func @outfeed(%arg0: tensor<2xf32>, %arg1: !stablehlo.token) -> !stablehlo.token {
    %0 = "stablehlo.outfeed"(%arg0, %arg1) <{outfeed_config = ""}> : (tensor<2xf32>, !stablehlo.token) -> !stablehlo.token
    return %0 : !stablehlo.token
  }
  func.func @send(%arg0: tensor<2xf32>, %arg1: !stablehlo.token) -> !stablehlo.token {
    %0 = "stablehlo.send"(%arg0, %arg1) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>, is_host_transfer = true}> : (tensor<2xf32>, !stablehlo.token) -> !stablehlo.token
    return %0 : !stablehlo.token
  }
  func.func @recv(%arg0: !stablehlo.token) -> (tensor<2xf32>, !stablehlo.token) {
    %0:2 = "stablehlo.recv"(%arg0) <{channel_handle = #stablehlo.channel_handle<handle = 0, type = 3>, is_host_transfer = true}> : (!stablehlo.token) -> (tensor<2xf32>, !stablehlo.token)
    return %0#0, %0#1 : tensor<2xf32>, !stablehlo.token
  }
  func.func @iota() -> tensor<2xf32> {
    %0 = stablehlo.iota dim = 0 {x} : tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @is_finite(%arg0: tensor<2xf32>) -> tensor<2xi1> {
    %0 = stablehlo.is_finite %arg0 {x} : (tensor<2xf32>) -> tensor<2xi1>
    return %0 : tensor<2xi1>
  }
  func.func @map(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
    %0 = "stablehlo.map"(%arg0, %arg1) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %1 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @optimization_barrier(%arg0: tensor<2xf32>, %arg1: !stablehlo.token) -> (tensor<2xf32>, !stablehlo.token) {
    %0:2 = stablehlo.optimization_barrier {x} %arg0, %arg1 : tensor<2xf32>, !stablehlo.token
    return %0#0, %0#1 : tensor<2xf32>, !stablehlo.token
  }
  func.func @optimization_barrier_2() {
    stablehlo.optimization_barrier {x}()
    return
  }
  func.func @pad(%arg0: tensor<2xf32>, %arg1: tensor<f32>) -> tensor<4xf32> {
    %0 = stablehlo.pad %arg0, %arg1, low = [-1], high = [1], interior = [2] {x} : (tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @partition_id() -> tensor<ui32> {
    %0 = stablehlo.partition_id {x} : tensor<ui32>
    return %0 : tensor<ui32>
  }
  func.func @replica_id() -> tensor<ui32> {
    %0 = stablehlo.replica_id : tensor<ui32>
    return %0 : tensor<ui32>
  }
  func.func @reduce(%arg0: tensor<2xf32>, %arg1: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [0] {x} : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
  func.func @reduce_2(%arg0: tensor<2xf32>, %arg1: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] {x} : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
     reducer(%arg2: tensor<f32>, %arg3: tensor<f32>)  {
      %1 = stablehlo.subtract %arg2, %arg3 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }
    return %0 : tensor<f32>
  }
  func.func @reduce_3(%arg0: tensor<2xf32>, %arg1: tensor<f32>) -> tensor<2xf64> {
    %0 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [] : (tensor<2xf32>, tensor<f32>) -> tensor<2xf64>
     reducer(%arg2: tensor<f64>, %arg3: tensor<f64>)  {
      %1 = stablehlo.add %arg2, %arg3 : tensor<f64>
      stablehlo.return %1 : tensor<f64>
    }
    return %0 : tensor<2xf64>
  }
  func.func @reduce_4(%arg0: tensor<2xi1>, %arg1: tensor<i1>) -> tensor<i1> {
    %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.xor across dimensions = [0] : (tensor<2xi1>, tensor<i1>) -> tensor<i1>
    return %0 : tensor<i1>
  }
  func.func @reduce_5(%arg0: tensor<2xf32>, %arg1: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] {x} : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
     reducer(%arg2: tensor<f32>, %arg3: tensor<f32>)  {
      %1 = stablehlo.add %arg3, %arg2 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }
    return %0 : tensor<f32>
  }
  func.func @reduce_precision(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.reduce_precision %arg0, format = e5m10 {x} : tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @reduce_window(%arg0: tensor<4xf32>, %arg1: tensor<f32>) -> tensor<2xf32> {
    %0 = "stablehlo.reduce_window"(%arg0, %arg1) <{base_dilations = array<i64: 1>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 2>, window_strides = array<i64: 2>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %1 = stablehlo.maximum %arg2, %arg3 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }) : (tensor<4xf32>, tensor<f32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @reshape(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.reshape %arg0 {x} : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @reverse(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.reverse %arg0, dims = [0] {x} : tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @rng(%arg0: tensor<f32>, %arg1: tensor<f32>, %arg2: tensor<1xi64>) -> tensor<2xf32> {
    %0 = stablehlo.rng %arg0, %arg1, %arg2, distribution =  NORMAL {x} : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @rng_bit_generator(%arg0: tensor<3xui64>) -> (tensor<3xui64>, tensor<2xui32>) {
    %output_state, %output = stablehlo.rng_bit_generator %arg0, algorithm =  PHILOX {x} : (tensor<3xui64>) -> (tensor<3xui64>, tensor<2xui32>)
    return %output_state, %output : tensor<3xui64>, tensor<2xui32>
  }
  func.func @scatter(%arg0: tensor<4x3xf32>, %arg1: tensor<2x1xi32>, %arg2: tensor<2x3xf32>) -> tensor<4x3xf32> {
    %0 = "stablehlo.scatter"(%arg0, %arg1, %arg2) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %1 = stablehlo.add %arg3, %arg4 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }) : (tensor<4x3xf32>, tensor<2x1xi32>, tensor<2x3xf32>) -> tensor<4x3xf32>
    return %0 : tensor<4x3xf32>
  }
  func.func @select(%arg0: tensor<i1>, %arg1: tensor<2xf32>, %arg2: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 {x} : tensor<i1>, tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @select_2(%arg0: tensor<2xi1>, %arg1: tensor<?xf32>, %arg2: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : (tensor<2xi1>, tensor<?xf32>, tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @select_and_scatter(%arg0: tensor<4xf32>, %arg1: tensor<2xf32>, %arg2: tensor<f32>) -> tensor<4xf32> {
    %0 = "stablehlo.select_and_scatter"(%arg0, %arg1, %arg2) <{window_dimensions = array<i64: 2>, window_strides = array<i64: 2>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %1 = stablehlo.compare  GE, %arg3, %arg4 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %1 : tensor<i1>
    }, {
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %1 = stablehlo.add %arg3, %arg4 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }) : (tensor<4xf32>, tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @slice(%arg0: tensor<2x4xf32>) -> tensor<2x2xf32> {
    %0 = stablehlo.slice %arg0 [0:2, 1:4:2] {x} : (tensor<2x4xf32>) -> tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
  func.func @slice_2(%arg0: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.slice %arg0 [] : (tensor<f32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
  func.func @sort(%arg0: tensor<4xf32>) -> tensor<4xf32> {
    %0 = "stablehlo.sort"(%arg0) ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %1 = stablehlo.compare  GE, %arg1, %arg2 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %1 : tensor<i1>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @sort_2(%arg0: tensor<4xf32>) -> tensor<4xf32> {
    %0 = "stablehlo.sort"(%arg0) <{dimension = -1 : i64, is_stable = false}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %1 = stablehlo.compare  GE, %arg1, %arg2 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %1 : tensor<i1>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @torch_index_select(%arg0: tensor<4x3xf32>, %arg1: tensor<2xi32>) -> tensor<2x3xf32> {
    %0 = "stablehlo.torch_index_select"(%arg0, %arg1) <{batch_dims = 0 : i64, dim = 0 : i64}> : (tensor<4x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
    return %0 : tensor<2x3xf32>
  }
  func.func @transpose(%arg0: tensor<4x3xf32>) -> tensor<3x4xf32> {
    %0 = stablehlo.transpose %arg0, dims = [1, 0] {x} : (tensor<4x3xf32>) -> tensor<3x4xf32>
    return %0 : tensor<3x4xf32>
  }
  func.func @triangular_solve(%arg0: tensor<2x2xf32>, %arg1: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %0 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose ADJOINT>, unit_diagonal = false}> : (tensor<2x2xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    return %0 : tensor<2x3xf32>
  }
  func.func @uniform_quantize(%arg0: tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>> {
    %0 = stablehlo.uniform_quantize %arg0 {x} : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>
    return %0 : tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>
  }
  func.func @uniform_dequantize(%arg0: tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>) -> tensor<2xf32> {
    %0 = stablehlo.uniform_dequantize %arg0 : (tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @while(%arg0: tensor<i1>, %arg1: tensor<f32>) -> (tensor<i1>, tensor<f32>) {
    %0:2 = stablehlo.while(%iterArg = %arg0, %iterArg_0 = %arg1) : tensor<i1>, tensor<f32> attributes {x}
    cond {
      stablehlo.return %iterArg : tensor<i1>
    } do {
      %1 = stablehlo.while(%iterArg_1 = %iterArg) : tensor<i1>
      cond {
        stablehlo.return %iterArg_1 : tensor<i1>
      } do {
        stablehlo.return %iterArg : tensor<i1>
      }
      stablehlo.return %iterArg, %iterArg_0 : tensor<i1>, tensor<f32>
    }
    return %0#0, %0#1 : tensor<i1>, tensor<f32>
  }
  func.func @acos(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = chlo.acos %arg0 {x} : tensor<2xf32> -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @asin_acos_kernel(%arg0: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
    %0 = chlo._asin_acos_kernel %arg0 : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>
    return %0 : tensor<2xcomplex<f32>>
  }
  func.func @erf_inv(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = chlo.erf_inv %arg0 : tensor<2xf32> -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @is_inf(%arg0: tensor<2xf32>) -> tensor<2xi1> {
    %0 = chlo.is_inf %arg0 {x} : tensor<2xf32> -> tensor<2xi1>
    return %0 : tensor<2xi1>
  }
  func.func @next_after(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
    %0 = chlo.next_after %arg0, %arg1 {x} : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @zeta(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
    %0 = chlo.zeta %arg0, %arg1 {x} : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @polygamma(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
    %0 = chlo.polygamma %arg0, %arg1 : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @top_k(%arg0: tensor<2xf32>) -> (tensor<1xf32>, tensor<1xi32>) {
    %values, %indices = chlo.top_k(%arg0, k = 1) {x} : tensor<2xf32> -> (tensor<1xf32>, tensor<1xi32>)
    return %values, %indices : tensor<1xf32>, tensor<1xi32>
  }
  func.func @constant_4() -> tensor<2xi32> {
    %0 = chlo.constant {x} dense<1> : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @constant_like(%arg0: tensor<2xi32>) -> tensor<2xf32> {
    %0 = "chlo.constant_like"(%arg0) <{value = 1.000000e+00 : f32}> {x} : (tensor<2xi32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @broadcast_add(%arg0: tensor<2xf32>, %arg1: tensor<3x2xf32>) -> tensor<3x2xf32> {
    %0 = chlo.broadcast_add %arg0, %arg1 {broadcast_dimensions = array<i64: 1>, x} : (tensor<2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
  func.func @broadcast_compare(%arg0: tensor<2xf32>, %arg1: tensor<3x2xf32>) -> tensor<3x2xi1> {
    %0 = chlo.broadcast_compare %arg0, %arg1 {compare_type = #chlo<comparison_type FLOAT>, comparison_direction = #chlo<comparison_direction LT>} : (tensor<2xf32>, tensor<3x2xf32>) -> tensor<3x2xi1>
    return %0 : tensor<3x2xi1>
  }
  func.func @broadcast_select(%arg0: tensor<i1>, %arg1: tensor<2xf32>, %arg2: tensor<3x2xf32>) -> tensor<3x2xf32> {
    %0 = chlo.broadcast_select %arg0, %arg1, %arg2 {x} : (tensor<i1>, tensor<2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
  func.func @ragged_dot(%arg0: tensor<5x3xf32>, %arg1: tensor<2x3x4xf32>, %arg2: tensor<2xi32>) -> tensor<5x4xf32> {
    %0 = "chlo.ragged_dot"(%arg0, %arg1, %arg2) <{precision_config = [#chlo<precision HIGH>, #chlo<precision HIGH>], ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<5x3xf32>, tensor<2x3x4xf32>, tensor<2xi32>) -> tensor<5x4xf32>
    return %0 : tensor<5x4xf32>
  }
  func.func @sign(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.sign %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @negate(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.negate %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @cbrt(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.cbrt %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @ceil(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.ceil %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @floor(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.floor %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @cosine(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.cosine %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @sine(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.sine %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @tan(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.tan %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @sqrt(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.sqrt %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @rsqrt(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.rsqrt %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @log(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.log %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @log_plus_one(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.log_plus_one %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @logistic(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.logistic %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @exponential_minus_one(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.exponential_minus_one %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @round_nearest_afz(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.round_nearest_afz %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @round_nearest_even(%arg0: tensor<2xf16>) -> tensor<2xf16> {
    %0 = stablehlo.round_nearest_even %arg0 : tensor<2xf16>
    return %0 : tensor<2xf16>
  }
  func.func @popcnt(%arg0: tensor<2xui4>) -> tensor<2xui4> {
    %0 = stablehlo.popcnt %arg0 : tensor<2xui4>
    return %0 : tensor<2xui4>
  }
  func.func @not(%arg0: tensor<2xui4>) -> tensor<2xui4> {
    %0 = stablehlo.not %arg0 : tensor<2xui4>
    return %0 : tensor<2xui4>
  }
  func.func @count_leading_zeros(%arg0: tensor<2xui4>) -> tensor<2xui4> {
    %0 = stablehlo.count_leading_zeros %arg0 : tensor<2xui4>
    return %0 : tensor<2xui4>
  }
  func.func @divide(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.divide %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @remainder(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.remainder %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @and(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.and %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @or(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.or %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @xor(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.xor %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @shift_left(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.shift_left %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @shift_right_logical(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.shift_right_logical %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @shift_right_arithmetic(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.shift_right_arithmetic %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @power(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.power %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @maximum(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.maximum %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @minimum(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.minimum %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @multiply(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.multiply %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @subtract(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.subtract %arg0, %arg1 : tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func @atan2(%arg0: tensor<2xcomplex<f32>>, %arg1: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
    %0 = stablehlo.atan2 %arg0, %arg1 : tensor<2xcomplex<f32>>
    return %0 : tensor<2xcomplex<f32>>
  }
  func.func @case_2(%arg0: tensor<i32>) -> tensor<i32> {
    %0 = "stablehlo.case"(%arg0) ({
      stablehlo.return %arg0 : tensor<i32>
    }, {
      stablehlo.return %arg0 : tensor<i32>
    }) : (tensor<i32>) -> tensor<i32>
    return %0 : tensor<i32>
  }
  func.func @if_3(%arg0: tensor<i1>) -> tensor<i1> {
    %0 = "stablehlo.if"(%arg0) ({
      stablehlo.return %arg0 : tensor<i1>
    }, {
      stablehlo.return %arg0 {x} : tensor<i1>
    }) : (tensor<i1>) -> tensor<i1>
    return %0 : tensor<i1>
  }
}
