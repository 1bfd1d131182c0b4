module {
  func.func @add_2(%arg0: tensor<?xf32, #mhlo.type_extensions<bounds = [4]>>, %arg1: tensor<?xf32, #mhlo.type_extensions<bounds = [4]>>) -> tensor<?xf32, #mhlo.type_extensions<bounds = [4]>> {
    %0 = mhlo.add %arg0, %arg1 : tensor<?xf32, #mhlo.type_extensions<bounds = [4]>>
    return %0 : tensor<?xf32, #mhlo.type_extensions<bounds = [4]>>
  }
  func.func @broadcast(%arg0: tensor<2xf32>) -> tensor<3x2xf32> {
    %0 = "mhlo.broadcast"(%arg0) <{broadcast_sizes = dense<3> : tensor<1xi64>}> {x} : (tensor<2xf32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
  func.func @broadcast_in_dim(%arg0: tensor<f32>) -> tensor<3x2xf32> {
    %0 = "mhlo.broadcast_in_dim"(%arg0) <{broadcast_dimensions = dense<> : tensor<0xi64>}> {x} : (tensor<f32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
  func.func @cholesky(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %0 = "mhlo.cholesky"(%arg0) <{lower = true}> {x} : (tensor<2x2xf32>) -> tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
  func.func @cholesky_2(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %0 = "mhlo.cholesky"(%arg0) <{lower = false}> : (tensor<2x2xf32>) -> tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
  func.func @cholesky_3(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %0 = "mhlo.cholesky"(%arg0) : (tensor<2x2xf32>) -> tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
  func.func @concatenate(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>) -> tensor<5xf32> {
    %0 = "mhlo.concatenate"(%arg0, %arg1) <{dimension = 0 : i64}> {x} : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
    return %0 : tensor<5xf32>
  }
  func.func @constant() -> tensor<2xi1> {
    %0 = mhlo.constant {x} dense<true> : tensor<2xi1>
    return %0 : tensor<2xi1>
  }
  func.func @constant_2() -> tensor<complex<f32>> {
    %0 = mhlo.constant dense<(1.000000e+00,2.000000e+00)> : tensor<complex<f32>>
    return %0 : tensor<complex<f32>>
  }
  func.func @constant_3() -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>> {
    %0 = mhlo.constant() <{value = dense<1> : tensor<2xi8>}> : () -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>
    return %0 : tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>
  }
  func.func @convolution(%arg0: tensor<1x5x2xf32>, %arg1: tensor<3x2x4xf32>) -> tensor<1x3x4xf32> {
    %0 = mhlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[1, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#mhlo<precision HIGH>, #mhlo<precision DEFAULT>], x} : (tensor<1x5x2xf32>, tensor<3x2x4xf32>) -> tensor<1x3x4xf32>
    return %0 : tensor<1x3x4xf32>
  }
  func.func @dot(%arg0: tensor<2x3xf32>, %arg1: tensor<3xf32>) -> tensor<2xf32> {
    %0 = "mhlo.dot"(%arg0, %arg1) <{precision_config = [#mhlo<precision HIGH>, #mhlo<precision DEFAULT>]}> {x} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @dot_2(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<f32> {
    %0 = "mhlo.dot"(%arg0, %arg1) <{precision_config = []}> : (tensor<3xf32>, tensor<3xf32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
  func.func @dot_general(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<2xf32> {
    %0 = "mhlo.dot_general"(%arg0, %arg1) <{algorithm = #mhlo.dot_algorithm<lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false>, dot_dimension_numbers = #mhlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>, precision_config = [#mhlo<precision DEFAULT>, #mhlo<precision DEFAULT>]}> {x} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @dot_general_2(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>) -> tensor<2x3xf32> {
    %0 = "mhlo.dot_general"(%arg0, %arg1) <{dot_dimension_numbers = #mhlo.dot<>}> : (tensor<2xf32>, tensor<3xf32>) -> tensor<2x3xf32>
    return %0 : tensor<2x3xf32>
  }
  func.func @dynamic_broadcast_in_dim(%arg0: tensor<?xf32>, %arg1: tensor<2xindex>) -> tensor<?x?xf32> {
    %0 = "mhlo.dynamic_broadcast_in_dim"(%arg0, %arg1) <{broadcast_dimensions = dense<1> : tensor<1xi64>, known_expanding_dimensions = dense<0> : tensor<1xi64>, known_nonexpanding_dimensions = dense<> : tensor<0xi64>}> {x} : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
    return %0 : tensor<?x?xf32>
  }
  func.func @gather(%arg0: tensor<4x3xf32>, %arg1: tensor<1x4xi32>) -> tensor<4xf32> {
    %0 = "mhlo.gather"(%arg0, %arg1) <{dimension_numbers = #mhlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [1], start_index_map = [1]>, indices_are_sorted = false, slice_sizes = dense<1> : tensor<2xi64>}> : (tensor<4x3xf32>, tensor<1x4xi32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @dynamic_iota(%arg0: tensor<1xi32>) -> tensor<?xf32> {
    %0 = "mhlo.dynamic_iota"(%arg0) <{iota_dimension = 0 : i64}> {x} : (tensor<1xi32>) -> tensor<?xf32>
    return %0 : tensor<?xf32>
  }
  func.func @dynamic_slice(%arg0: tensor<3x3xf32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<1x2xf32> {
    %0 = "mhlo.dynamic_slice"(%arg0, %arg1, %arg2) <{slice_sizes = dense<[1, 2]> : tensor<2xi64>}> {x} : (tensor<3x3xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    return %0 : tensor<1x2xf32>
  }
  func.func @einsum(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<f32> {
    %0 = "mhlo.einsum"(%arg0, %arg1) <{einsum_config = "a,a->"}> {x} : (tensor<3xf32>, tensor<3xf32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
  func.func @fft(%arg0: tensor<4xf32>) -> tensor<3xcomplex<f32>> {
    %0 = "mhlo.fft"(%arg0) <{fft_length = dense<4> : tensor<1xi64>, fft_type = #mhlo<fft_type RFFT>}> {x} : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
    return %0 : tensor<3xcomplex<f32>>
  }
  func.func @get_dimension_size(%arg0: tensor<?xf32>) -> tensor<i32> {
    %0 = "mhlo.get_dimension_size"(%arg0) <{dimension = 0 : i64}> {x} : (tensor<?xf32>) -> tensor<i32>
    return %0 : tensor<i32>
  }
  func.func @set_dimension_size(%arg0: tensor<4xf32>, %arg1: tensor<i32>) -> tensor<?xf32, #mhlo.type_extensions<bounds = [4]>> {
    %0 = "mhlo.set_dimension_size"(%arg0, %arg1) <{dimension = 0 : i64}> {x} : (tensor<4xf32>, tensor<i32>) -> tensor<?xf32, #mhlo.type_extensions<bounds = [4]>>
    return %0 : tensor<?xf32, #mhlo.type_extensions<bounds = [4]>>
  }
  func.func @iota() -> tensor<2xf32> {
    %0 = "mhlo.iota"() <{iota_dimension = 0 : i64}> {x} : () -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @map(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
    %0 = "mhlo.map"(%arg0, %arg1) <{dimensions = dense<0> : tensor<1xi64>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %1 = mhlo.add %arg2, %arg3 : tensor<f32>
      mhlo.return %1 : tensor<f32>
    }) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @pad(%arg0: tensor<2xf32>, %arg1: tensor<f32>) -> tensor<4xf32> {
    %0 = "mhlo.pad"(%arg0, %arg1) <{edge_padding_high = dense<1> : tensor<1xi64>, edge_padding_low = dense<-1> : tensor<1xi64>, interior_padding = dense<2> : tensor<1xi64>}> {x} : (tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @reduce_window(%arg0: tensor<4xf32>, %arg1: tensor<f32>) -> tensor<2xf32> {
    %0 = "mhlo.reduce_window"(%arg0, %arg1) <{base_dilations = dense<1> : tensor<1xi64>, padding = dense<0> : tensor<1x2xi64>, window_dilations = dense<1> : tensor<1xi64>, window_dimensions = dense<2> : tensor<1xi64>, window_strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %1 = mhlo.maximum %arg2, %arg3 : tensor<f32>
      mhlo.return %1 : tensor<f32>
    }) : (tensor<4xf32>, tensor<f32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @reverse(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = "mhlo.reverse"(%arg0) <{dimensions = dense<0> : tensor<1xi64>}> {x} : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @rng(%arg0: tensor<f32>, %arg1: tensor<f32>, %arg2: tensor<1xi64>) -> tensor<2xf32> {
    %0 = "mhlo.rng"(%arg0, %arg1, %arg2) <{rng_distribution = #mhlo.rng_distribution<NORMAL>}> {x} : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @rng_bit_generator(%arg0: tensor<3xui64>) -> (tensor<3xui64>, tensor<2xui32>) {
    %output_state, %output = "mhlo.rng_bit_generator"(%arg0) <{rng_algorithm = #mhlo.rng_algorithm<PHILOX>}> {x} : (tensor<3xui64>) -> (tensor<3xui64>, tensor<2xui32>)
    return %output_state, %output : tensor<3xui64>, tensor<2xui32>
  }
  func.func @select_and_scatter(%arg0: tensor<4xf32>, %arg1: tensor<2xf32>, %arg2: tensor<f32>) -> tensor<4xf32> {
    %0 = "mhlo.select_and_scatter"(%arg0, %arg1, %arg2) <{window_dimensions = dense<2> : tensor<1xi64>, window_strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %1 = mhlo.compare  GE, %arg3, %arg4 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      mhlo.return %1 : tensor<i1>
    }, {
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %1 = mhlo.add %arg3, %arg4 : tensor<f32>
      mhlo.return %1 : tensor<f32>
    }) : (tensor<4xf32>, tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @slice(%arg0: tensor<2x4xf32>) -> tensor<2x2xf32> {
    %0 = "mhlo.slice"(%arg0) <{limit_indices = dense<[2, 4]> : tensor<2xi64>, start_indices = dense<[0, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>}> {x} : (tensor<2x4xf32>) -> tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
  func.func @slice_2(%arg0: tensor<f32>) -> tensor<f32> {
    %0 = "mhlo.slice"(%arg0) <{limit_indices = dense<> : tensor<0xi64>, start_indices = dense<> : tensor<0xi64>, strides = dense<> : tensor<0xi64>}> : (tensor<f32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
  func.func @transpose(%arg0: tensor<4x3xf32>) -> tensor<3x4xf32> {
    %0 = "mhlo.transpose"(%arg0) <{permutation = dense<[1, 0]> : tensor<2xi64>}> {x} : (tensor<4x3xf32>) -> tensor<3x4xf32>
    return %0 : tensor<3x4xf32>
  }
  func.func @while(%arg0: tensor<i1>, %arg1: tensor<f32>) -> (tensor<i1>, tensor<f32>) {
    %0:2 = mhlo.while(%iterArg = %arg0, %iterArg_0 = %arg1) : tensor<i1>, tensor<f32> attributes {x}
    cond {
      mhlo.return %iterArg : tensor<i1>
    } do {
      %1 = mhlo.while(%iterArg_1 = %iterArg) : tensor<i1>
      cond {
        mhlo.return %iterArg_1 : tensor<i1>
      } do {
        mhlo.return %iterArg : tensor<i1>
      }
      mhlo.return %iterArg, %iterArg_0 : tensor<i1>, tensor<f32>
    }
    return %0#0, %0#1 : tensor<i1>, tensor<f32>
  }
}
