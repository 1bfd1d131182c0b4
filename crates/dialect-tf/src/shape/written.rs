//! The ops whose shapes a function works out, or an operand or an attribute gives.

use super::rule::Rule::*;
use super::rule::Size::*;
use super::rule::{Row, SCALAR, VECTOR};
use super::{array, dims, gather, handles, image, linalg, math, nn, slice, sparse, tpu, xla};

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    // Values that pass through.
    ("Const", &[Typed(array::constant)]),
    ("Identity StopGradient XlaSharding TPUReplicatedOutput", &[Typed(math::first_type)]),
    ("AddN", &[Typed(handles::sum)]),
("TPUReplicatedInput", &[Typed(|node| handles::common_type(node).map(handles::shallow))]),
    ("IdentityN XlaOptimizationBarrier TPUAnnotateTensorsWithDynamicShape TPUCopyWithDynamicShape \
      XlaVariadicSort", &[Indexed(array::each_operand)]),
    ("EnsureShape", &[With(array::ensure_shape)]),
    ("Bitcast", &[With(array::bitcast)]),

    // Shapes that are given.
    ("Fill Empty RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal \
      ParameterizedTruncatedNormal StatelessRandomUniform StatelessRandomUniformInt \
      StatelessRandomUniformFullInt StatelessRandomNormal StatelessTruncatedNormal \
      StatelessRandomUniformV2 StatelessRandomUniformIntV2 StatelessRandomUniformFullIntV2 \
      StatelessRandomNormalV2 StatelessTruncatedNormalV2 StatelessParameterizedTruncatedNormal \
      StatelessRandomBinomial StatelessRandomGammaV2 StatelessRandomGammaV3 StatelessRandomPoisson \
      StridedSliceGrad", &[ShapeIn(0)]),
    ("SparseToDense StatefulStandardNormal", &[ShapeIn(1)]),
    ("ScatterNd StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformInt \
      StatefulUniformFullInt StatefulRandomBinomial", &[ShapeIn(2)]),
    ("Placeholder PlaceholderV2 PlaceholderWithDefault VariableV2 TemporaryVariable FakeParam \
      InfeedDequeue OutfeedDequeue OutfeedDequeueV2 CollectiveBcastRecv CollectiveBcastSend \
      XlaRecv XlaRecvFromHost TPUDummyInput ParallelConcat AccumulateNV2 ImmutableConst", &[ShapeAttr("shape")]),
    ("InfeedDequeueTuple OutfeedDequeueTuple OutfeedDequeueTupleV2", &[ShapesAttr("shapes")]),
    ("IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard OptionalGetValue \
      DatasetToSingleElement UncompressElement", &[ShapesAttr("output_shapes")]),

    // Arrays.
    ("Shape ShapeN", &[Indexed(array::shape)]),
    ("Reshape", &[With(array::reshape)]),
    ("ExpandDims", &[With(array::expand_dims)]),
    ("Squeeze", &[With(array::squeeze)]),
    ("Transpose ConjugateTranspose", &[With(array::transpose)]),
    ("Tile", &[With(array::tile)]),
    ("BroadcastTo", &[With(array::broadcast_to)]),
    ("BroadcastArgs", &[With(array::broadcast_args)]),
    ("Pack", &[With(array::pack)]),
    ("Unpack", &[With(array::unpack)]),
    ("Concat", &[With(array::concat)]),
    ("ConcatV2", &[With(array::concat_v2)]),
    ("ConcatOffset", &[Indexed(|node, result| node.dims(result + 1))]),
    ("Split", &[With(array::split)]),
    ("SplitV", &[Jointly(array::split_v)]),
    ("Pad PadV2 MirrorPad", &[With(array::pad)]),
    ("MirrorPadGrad", &[With(array::unpad)]),
    ("OneHot", &[With(array::one_hot)]),
    ("Diag", &[With(array::diag)]),
    ("DiagPart", &[With(array::diag_part)]),
    ("Where", &[With(array::coordinates)]),
    ("Reverse", &[With(|node| node.dims(0).or_else(|| dims::unknown(node.size(1, 0))))]),
    ("ReverseSequence", &[With(array::reverse_sequence)]),
    ("UniqueV2 UniqueWithCountsV2", &[With(array::unique_along), With(array::unique_places), VECTOR]),
    ("Slice", &[With(slice::slice)]),
    ("StridedSlice", &[With(slice::strided_slice)]),

    // Indexing.
    ("Gather", &[With(gather::gather)]),
    ("GatherV2", &[With(gather::gather_v2)]),
    ("ResourceGather", &[With(gather::resource_gather)]),
    ("GatherNd ResourceGatherNd", &[With(gather::gather_nd)]),
    ("RaggedGather", &[Indexed(gather::ragged_gather)]),
    ("DynamicPartition", &[With(gather::dynamic_partition)]),
    ("DynamicStitch ParallelDynamicStitch", &[With(gather::dynamic_stitch)]),
    ("SegmentSum SegmentMean SegmentMax SegmentMin SegmentProd SparseSegmentSum SparseSegmentMean \
      SparseSegmentSqrtN", &[With(gather::segments)]),
    ("SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments \
      SparseSegmentSqrtNWithNumSegments SparseSegmentSumGrad SparseSegmentMeanGrad \
      SparseSegmentSqrtNGrad", &[With(gather::counted_segments)]),
    ("UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd SegmentSumV2 \
      SegmentMaxV2 SegmentMinV2 SegmentProdV2", &[With(gather::unsorted_segments)]),
    ("TopK TopKV2", &[With(gather::top_k)]),
    ("ApproxTopK", &[With(gather::approximate_top_k)]),
    ("SparseFillEmptyRows", &[Jointly(sparse::fill_empty_rows)]),
    ("SparseSlice", &[With(sparse::sliced_indices), VECTOR, Like(2)]),
    ("SparseReduceSum", &[With(sparse::reduce)]),
    ("RaggedRange", &[With(sparse::range_splits), VECTOR]),

    // Arithmetic.
    ("Xlog1py UniformQuantizedAdd", &[Typed(math::broadcast)]),
    ("Equal NotEqual", &[With(math::compare)]),
    ("Select", &[With(math::select)]),
    ("SelectV2", &[With(math::select_v2)]),
    ("Betainc StringJoin", &[With(math::scalars_or_same)]),
    ("Sum Mean Prod Max Min All Any EuclideanNorm ReduceJoin", &[With(math::reduce)]),
    ("ArgMax ArgMin", &[With(math::arg_reduce)]),
    ("Range", &[With(math::range)]),
    ("LinSpace", &[Sizes(&[In(2)])]),
    ("Bincount", &[Sizes(&[In(1)])]),
    ("HistogramFixedWidth", &[Sizes(&[In(2)])]),
    ("DenseBincount", &[With(math::dense_bincount)]),
    ("RFFT", &[With(math::real_fft::<1, true>)]),
    ("RFFT2D", &[With(math::real_fft::<2, true>)]),
    ("RFFT3D", &[With(math::real_fft::<3, true>)]),
    ("IRFFT", &[With(math::real_fft::<1, false>)]),
    ("IRFFT2D", &[With(math::real_fft::<2, false>)]),
    ("IRFFT3D", &[With(math::real_fft::<3, false>)]),
    ("Multinomial StatelessMultinomial", &[Sizes(&[Of(&[(0, 0)]), In(1)])]),
    ("RandomGamma RandomPoisson RandomPoissonV2", &[With(math::samples)]),
    ("QuantizeV2 Dequantize", &[Indexed(math::quantize)]),
    ("QuantizeAndDequantizeV4Grad", &[Merged(&[0, 1]), Indexed(math::quantize)]),

    // Matrices.
    ("MatMul RiscDot SparseMatMul _FusedMatMul", &[With(linalg::matmul)]),
    ("SparseTensorDenseMatMul", &[With(linalg::sparse_dense_matmul)]),
    ("BatchMatMul", &[With(linalg::batch_matmul::<false>)]),
    ("BatchMatMulV2 BatchMatMulV3", &[With(linalg::batch_matmul::<true>)]),
    ("Einsum XlaEinsum", &[With(linalg::einsum)]),
    ("Cholesky CholeskyGrad MatrixInverse MatrixSquareRoot MatrixLogarithm", &[With(linalg::square)]),
    ("MatrixDeterminant LogMatrixDeterminant", &[With(linalg::determinant)]),
    ("MatrixSolve", &[With(linalg::solve::<false>)]),
    ("MatrixTriangularSolve", &[With(linalg::solve::<true>)]),
    ("MatrixSolveLs", &[With(linalg::least_squares)]),
    ("SelfAdjointEigV2 Eig", &[Indexed(linalg::eigen)]),
    ("Lu", &[Jointly(linalg::lu)]),
    ("Qr", &[Jointly(linalg::qr)]),
    ("Svd", &[Indexed(linalg::svd)]),
    ("MatrixDiag", &[With(linalg::matrix_diag)]),
    ("MatrixDiagPart", &[With(linalg::matrix_diag_part)]),
    ("MatrixSetDiag", &[With(linalg::matrix_set_diag)]),
    ("MatrixDiagV2 MatrixDiagV3", &[With(linalg::band_diag)]),
    ("MatrixDiagPartV2 MatrixDiagPartV3", &[With(linalg::band_diag_part)]),
    ("MatrixSetDiagV2 MatrixSetDiagV3", &[With(linalg::band_set_diag)]),

    // Networks.
    ("Conv", &[With(nn::general_conv)]),
    ("Conv2D", &[With(nn::conv::<4>)]),
    ("_FusedConv2D", &[With(nn::convolved::<4>)]),
    ("Conv3D", &[With(nn::conv::<5>)]),
    ("DepthwiseConv2dNative", &[With(nn::depthwise_conv)]),
    ("Dilation2D", &[With(nn::dilation)]),
    ("Conv2DBackpropInput", &[With(nn::conv2d_input_gradient)]),
    ("DepthwiseConv2dNativeBackpropInput AvgPoolGrad", &[With(nn::given::<0, 4>)]),
    ("Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter", &[With(nn::given::<1, 4>)]),
    ("Conv3DBackpropInputV2 AvgPool3DGrad", &[With(nn::given::<0, 5>)]),
    ("Conv3DBackpropFilterV2", &[With(nn::given::<1, 5>)]),
    ("MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax Conv2DBackpropInputV2 LRN", &[With(nn::ranked::<0, 4>)]),
    ("Conv2DBackpropFilterV2", &[With(nn::ranked::<1, 4>)]),
    ("MaxPool3DGrad Conv3DBackpropInput", &[With(nn::ranked::<0, 5>)]),
    ("Conv3DBackpropFilter", &[With(nn::ranked::<1, 5>)]),
    ("MaxPool MaxPoolGradGrad MaxPoolWithArgmax", &[With(nn::pool)]),
    ("AvgPool", &[With(nn::spatial_pool::<4>)]),
    ("LRNGrad", &[With(|node| dims::with_rank(node.merged(0..3).as_deref(), 4))]),
    ("BatchNormWithGlobalNormalization", &[With(nn::global_batch_norm)]),
    ("MaxPool3D AvgPool3D MaxPool3DGradGrad", &[With(nn::spatial_pool::<5>)]),
    ("MaxPoolV2 MaxPoolGradGradV2", &[With(nn::pool_v2)]),
    ("BiasAdd BiasAddV1", &[With(nn::bias_add)]),
    ("BiasAddGrad", &[With(nn::bias_gradient)]),
    ("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx", &[Indexed(nn::batch_norm)]),
    ("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", &[Jointly(nn::batch_norm_gradient)]),
    ("SoftmaxCrossEntropyWithLogits", &[Jointly(nn::cross_entropy)]),
    ("SparseSoftmaxCrossEntropyWithLogits",
     &[Sizes(&[Of(&[(0, 0), (1, 0)])]), Sizes(&[Of(&[(0, 0), (1, 0)]), Of(&[(0, 1)])])]),

    // Images.
    ("ResizeBilinear ResizeBicubic ResizeArea ResizeNearestNeighbor ResizeNearestNeighborGrad \
      ScaleAndTranslate", &[With(image::resize::<1>)]),
    ("CropAndResize", &[With(image::crop_and_resize)]),
    ("RGBToHSV HSVToRGB", &[With(image::color)]),
    ("DecodeJpeg DecodePng DecodeBmp", &[With(image::decode)]),
    ("DecodeAndCropJpeg", &[With(image::decode_and_crop)]),
    ("EncodePng", &[With(|node| Some(dims::split_last::<3>(node.shape(0)?)?.0.into()))]),
    ("NonMaxSuppressionV4", &[Only(|node| image::suppress(node).is_some()), With(image::suppress), SCALAR]),
    ("NonMaxSuppressionV5",
     &[Only(|node| image::suppress(node).is_some()), With(image::suppress), With(image::suppress), SCALAR]),
    ("ExtractImagePatches", &[With(image::patches)]),
    ("SpaceToDepth", &[With(image::space_to_depth::<true>)]),
    ("DepthToSpace", &[With(image::space_to_depth::<false>)]),
    ("SpaceToBatch", &[With(image::space_to_batch::<true>)]),
    ("BatchToSpace", &[With(image::space_to_batch::<false>)]),
    ("SpaceToBatchND", &[With(image::space_to_batch_nd::<true>)]),
    ("BatchToSpaceND", &[With(image::space_to_batch_nd::<false>)]),

    // Handles.
    ("ReadVariableOp", &[Typed(handles::read)]),
    ("Assign", &[With(handles::assign)]),
    ("Variable", &[With(|node| node.shape_attr("shape").filter(|shape| !shape.is_empty()))]),
    ("QueueDequeueV2", &[Indexed(handles::dequeue)]),
    ("OptionalFromValue", &[Typed(handles::optional)]),
    ("_ReadVariablesOp", &[Indexed(handles::read_each)]),
    ("SymbolicGradient", &[Indexed(handles::gradient)]),
    ("VariableShape", &[With(handles::variable_shape)]),
    ("EmptyTensorList TensorListReserve", &[Typed(handles::new_list::<0>)]),
    ("TensorListFromTensor", &[Typed(handles::list_of_rows)]),
("TensorListSplit", &[Typed(handles::list_of_parts::<1>)]),
    ("TensorListScatter TensorListScatterV2", &[Typed(handles::list_of_parts::<2>)]),
    ("TensorListPushBack TensorListScatterIntoExistingList", &[Typed(handles::written_list::<1>)]),
    ("TensorListSetItem", &[Typed(handles::set_item)]),
    ("TensorListResize", &[Typed(handles::resized_list)]),
    ("TensorListPopBack", &[Typed(handles::same_list), Typed(handles::popped)]),
    ("TensorListGetItem", &[With(handles::element::<2>)]),
    ("TensorListElementShape", &[With(handles::held_rank)]),
    ("TensorListStack", &[With(handles::stack)]),
    ("TensorListGather", &[With(handles::gather_list)]),
    ("TensorListConcatV2", &[With(handles::concat_list), VECTOR]),
    ("TensorArrayV3", &[Only(|node| handles::new_array(node).is_some()), Typed(handles::new_array), SCALAR]),
    ("TensorArrayGradV3", &[Only(handles::is_array), Typed(handles::array_gradient), SCALAR]),
    ("TensorArrayReadV3", &[Only(handles::is_array), Typed(handles::read)]),
    ("TensorArraySizeV3 TensorArrayWriteV3 TensorArrayScatterV3 TensorArraySplitV3",
     &[Only(handles::is_array), SCALAR]),
    ("TensorArrayConcatV3", &[Only(handles::is_array), Unknown, VECTOR]),
    ("TensorArrayGatherV3", &[Only(handles::is_array), With(handles::gather_array)]),
    ("LookupTableFindV2", &[With(handles::look_up)]),

    // Parsing.
    ("DecodeRaw DecodePaddedRaw", &[With(handles::decode_raw)]),
    ("ParseExample ParseExampleV2", &[Indexed(handles::parse_example)]),

    // Cores and replicas.
    ("TPUPartitionedInput TPUPartitionedInputV2", &[Typed(tpu::partitioned_input)]),
    ("TPUPartitionedOutput TPUPartitionedOutputV2", &[With(tpu::partitioned_output)]),
    ("XlaSplitND ReadVariableXlaSplitND", &[With(tpu::split_nd)]),
    ("XlaConcatND", &[With(tpu::concat_nd)]),
    ("AllToAll", &[With(tpu::all_to_all)]),
    ("CollectiveGather CollectiveGatherV2 CollectiveReduceScatterV2", &[With(tpu::all_gather)]),
    ("XlaReduceScatter", &[With(tpu::reduce_scatter)]),

    // Sparse cores.
    ("XlaSparseDenseMatmulWithCsrInput XlaSparseDenseMatmulWithStaticBufferSize",
     &[Sizes(&[Named("input_size"), Of(&[(4, 1)])])]),
    ("XlaSparseDenseMatmulGradWithCsrInput", &[Indexed(tpu::updated_tables::<5>)]),
    ("XlaSparseDenseMatmulCustomCombinerOnTcGradWithCsrInput", &[Indexed(tpu::updated_tables_and_weights::<10>)]),
    ("GetMinibatchesInCsrWithPhysicalReplica", &[Indexed(tpu::minibatches)]),
    ("XlaSparseActivationsUnstack", &[Jointly(tpu::unstack_activations)]),

    // XLA operations.
    ("XlaDot XlaDotV2", &[With(xla::dot)]),
    ("XlaGather", &[With(xla::gather)]),
    ("XlaConvV2", &[With(xla::conv)]),
    ("UniformQuantizedConvolution UniformQuantizedConvolutionHybrid", &[With(xla::quantized_conv)]),
    ("XlaReduceWindow", &[With(xla::reduce_window)]),
    ("XlaPad", &[With(xla::pad)]),
    ("XlaDynamicSlice", &[With(xla::dynamic_slice)]),
    ("XlaReduce XlaVariadicReduce XlaVariadicReduceV2", &[With(xla::reduce)]),
    ("XlaSelectAndScatter XlaScatter", &[Like(0)]),
    ("XlaBroadcastHelper", &[Jointly(xla::broadcast_helper)]),
    ("XlaSetDynamicDimensionSize", &[With(xla::set_dynamic_size)]),
    ("XlaConv", &[With(|node| dims::unknown(node.shape(0)?.len() as i64))]),
    ("XlaRngBitGenerator", &[With(nn::ranked::<1, 1>), ShapeIn(2)]),
    ("XlaSpmdFullToShardShape", &[With(xla::shard)]),
    ("XlaSpmdShardToFullShape", &[ShapeAttr("full_shape")]),
    ("XlaCustomCall", &[ShapeAttr("shape")]),
    ("XlaCustomCallV2", &[ShapesAttr("result_shapes")]),
    ("XlaCallModule", &[ShapesAttr("Sout")]),
];
