//! The ops whose shapes need no code of their own.

use super::rule::Rule::{self, *};
use super::rule::Size::*;
use super::rule::{MATRIX, Row, SCALAR, VECTOR};

/// The indices, the values and the dense shape of a sparse tensor.
const SPARSE: &[Rule] = &[MATRIX, VECTOR];
const PAIR: Rule = Sizes(&[Is(2)]);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    // One result for each element.
    ("AdjustContrast AdjustContrastv2 AdjustHue AdjustSaturation BesselI0 BesselI1 BesselJ0 BesselJ1 \
      BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 CheckNumericsV2 ClipByValue Copy CopyHost \
      CopyToMesh CopyToMeshGrad Cumprod Cumsum CumulativeLogsumexp Dawsn DebugGradientIdentity \
      DebugGradientRefIdentity DebugIdentityV2 DebugIdentityV3 DecodeBase64 DecodeCompressed \
      DecodeJSONExample DeepCopy DestroyTemporaryVariable EncodeBase64 Erfinv Expint FFT FFT2D FFT3D \
      FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel FresnelCos FresnelSin GuaranteeConst \
      IFFT IFFT2D IFFT3D InplaceAdd InplaceSub InplaceUpdate InvGrad MatrixBandPart Ndtri \
      Print \
      RefIdentity RegexFullMatch RegexReplace Relayout RelayoutLike \
      ReverseV2 Roll ScatterNdNonAliasingAdd Spence StatelessShuffle StaticRegexReplace \
      StochasticCastToInt StridedSliceAssign StringLength StringLower StringToHashBucket \
      StringToHashBucketFast StringToHashBucketStrong StringToNumber StringUpper TensorScatterAdd \
      TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate TensorStridedSliceUpdate \
      UnicodeScript UnicodeTranscode UniformDequantize UniformQuantize UniformQuantizedClipByValue \
      UniformRequantize XlaClusterOutput XlaDynamicUpdateSlice XlaReducePrecision XlaSort \
      _EagerConst _HostCast Dilation2DBackpropInput DrawBoundingBoxes DrawBoundingBoxesV2 \
      RandomIndexShuffle ApproximateEqual RiscAdd", &[Like(0)]),
    ("TPUEmbeddingActivations StackPushV2 Dilation2DBackpropFilter ResizeBilinearGrad \
      ResizeBicubicGrad LowerBound UpperBound TridiagonalSolve", &[Like(1)]),
    ("TridiagonalMatMul", &[Like(3)]),
    ("QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4",
     &[Only(|node| node.attr("axis").is_some()), Like(0)]),
    ("XlaKeyValueSort", &[Like(0), Like(1)]),
    ("FakeQuantWithMinMaxVarsPerChannelGradient",
     &[Merged(&[0, 1]), Sizes(&[Of(&[(0, -1), (1, -1), (2, 0), (3, 0)])])]),
    ("CustomAggregator", &[Like(0), SCALAR, SCALAR, VECTOR]),
    ("FakeQuantWithMinMaxVarsGradient", &[Merged(&[0, 1]), SCALAR]),

    // Collectives.
    ("CollectiveAllToAllV2 CollectiveAllToAllV3 CollectiveBcastSendV2 CollectivePermute \
      CollectiveReduceV2 CollectiveReduceV3 CrossReplicaSum NcclBroadcast NcclReduce XlaAllReduce", &[Like(0)]),
    ("CollectiveBcastRecvV2", &[ShapeIn(3)]),

    // Variables that are references.
    ("AssignAdd AssignSub", &[Merged(&[0, 1])]),
    ("ApplyGradientDescent", &[Merged(&[0, 2])]),
    ("ApplyProximalGradientDescent", &[Merged(&[0, 4])]),
    ("ApplyAdagrad ApplyMomentum", &[Merged(&[0, 1, 3])]),
    ("ApplyAdagradV2", &[Merged(&[0, 1, 4])]),
    ("ApplyProximalAdagrad", &[Merged(&[0, 1, 5])]),
    ("ApplyAddSign ApplyPowerSign", &[Merged(&[0, 1, 6])]),
    ("ApplyAdagradDA ApplyFtrl ApplyFtrlV2", &[Merged(&[0, 1, 2, 3])]),
    ("ApplyAdadelta", &[Merged(&[0, 1, 2, 6])]),
    ("ApplyRMSProp", &[Merged(&[0, 1, 2, 7])]),
    ("ApplyAdaMax", &[Merged(&[0, 1, 2, 8])]),
    ("ApplyAdam", &[Merged(&[0, 1, 2, 9])]),
    ("ApplyCenteredRMSProp", &[Merged(&[0, 1, 2, 3, 8])]),
    ("ScatterAdd ScatterDiv ScatterMax \
      ScatterMin ScatterMul ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdSub ScatterNdUpdate \
      ScatterSub ScatterUpdate SparseApplyAdadelta SparseApplyAdagrad SparseApplyAdagradDA \
      SparseApplyAdagradV2 SparseApplyCenteredRMSProp SparseApplyFtrl SparseApplyFtrlV2 \
      SparseApplyMomentum SparseApplyProximalAdagrad SparseApplyProximalGradientDescent \
      SparseApplyRMSProp", &[Like(0)]),

    // Scalars.
    ("Size Rank L2Loss ToBool Timestamp DeviceIndex GlobalIterId XlaReplicaId CountUpTo ResourceCountUpTo \
      VarIsInitializedOp IsVariableInitialized TensorListLength \
      TensorMapSize TensorMapHasKey StatelessRandomGetAlg \
      StringFormat ReadFile ShardedFilename ShardedFilespec SerializeTensor EncodeJpegVariableQuality \
      EncodeWav ScalarSummary HistogramSummary ImageSummary AudioSummary AudioSummaryV2 TensorSummary \
      TensorSummaryV2 SummaryWriter LookupTableSize LookupTableSizeV2 HashTableV2 AnonymousHashTable \
      MutableHashTableV2 MutableHashTableOfTensorsV2 MutableDenseHashTableV2 \
      OptionalHasValue OptionalNone MutexV2 MutexLock QueueSizeV2 QueueIsClosedV2 \
      StageSize MapSize", &[SCALAR]),
    ("AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3 AnonymousMemoryCache \
      AnonymousMultiDeviceIterator AnonymousMultiDeviceIteratorV3 AnonymousRandomSeedGenerator \
      AnonymousSeedGenerator DummyMemoryCache DummySeedGenerator DummyIterationCounter Iterator \
      IteratorV2 IteratorFromStringHandle IteratorFromStringHandleV2 IteratorGetDevice \
      IteratorGetNextAsOptional IteratorToStringHandle MultiDeviceIterator \
      MultiDeviceIteratorFromStringHandle MultiDeviceIteratorInit MultiDeviceIteratorToStringHandle \
      OneShotIterator DatasetCardinality DatasetToGraph DatasetToGraphV2 \
      CompressElement", &[SCALAR]),
    ("TPUCompilationResult TPURoundRobin ShutdownTPUSystem CollectiveAssignGroupV2 CollectiveInitializeCommunicator \
      IsTPUEmbeddingInitialized CollateTPUEmbeddingMemory ConfigureTPUEmbeddingHost \
      ConfigureTPUEmbeddingMemory ExecuteTPUEmbeddingPartitioner WorkerHeartbeat \
      XlaRecvTPUEmbeddingDeduplicationData GetStatsFromListOfSparseCoreCooTensors Prelinearize \
      PrelinearizeTuple", &[SCALAR]),

    // Vectors.
    ("BroadcastGradientArgs ListDiff NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 \
      NonMaxSuppressionWithOverlaps TPUOrdinalSelector SerializeIterator \
      ConfigureAndInitializeGlobalTPU ConvertToCooTensor MatchingFiles \
      ConvertToListOfSparseCoreCooTensors SortListOfSparseCoreCooTensors", &[VECTOR]),
    ("InvertPermutation", &[Sizes(&[Of(&[(0, 0)])])]),
    ("InTopK InTopKV2", &[Sizes(&[Of(&[(0, 0), (1, 0)])])]),
    ("KthOrderStatistic", &[Sizes(&[Of(&[(0, 0)])])]),
    ("Unique", &[VECTOR, Like(0)]),
    ("UniqueWithCounts", &[VECTOR, Like(0), VECTOR]),
    ("HashTable", &[PAIR]),
    ("StackV2", &[PAIR]),
    ("SerializeSparse ExtractJpegShape", &[Sizes(&[Is(3)])]),
    ("RngReadAndSkip", &[Sizes(&[Is(3)])]),
    ("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", &[Sizes(&[Is(1)]), PAIR, SCALAR]),
    ("_XlaCompileMlirPlaceholderProgramKey", &[Sizes(&[Is(3)])]),
    ("_TPUCompileMlir", &[SCALAR, Sizes(&[Is(3)])]),

    // Matrices.
    ("MakeUnique", &[Sizes(&[Of(&[(0, 0)]), Of(&[(0, 1)])])]),
    ("TopKUnique TopKWithUnique", &[Sizes(&[Of(&[(0, 0)]), Named("k")])]),
    ("UniformQuantizedDot UniformQuantizedDotHybrid", &[Sizes(&[Of(&[(0, 0)]), Of(&[(1, 1)])])]),

    // Sparse cores.
    ("XlaSparseCoreSgd", &[Like(3)]),
    ("XlaSparseCoreAdagrad", &[Like(4), Like(3)]),
    ("XlaSparseCoreAdagradMomentum", &[Like(7), Like(5), Like(6)]),
    ("XlaSparseCoreAdam", &[Like(0), Like(5), Like(4)]),
    ("XlaSparseCoreFtrl", &[Like(0), Like(1), Like(2)]),
    ("GetMinibatchSplitsWithPhysicalReplica", &[VECTOR, VECTOR, VECTOR, SCALAR, VECTOR, SCALAR]),
    ("XlaSparseDenseMatmulCustomCombinerOnTcWithCsrInput",
     &[Sizes(&[Named("input_size"), Of(&[(5, 1)])]), Sizes(&[Named("input_size")]),
       Sizes(&[Named("input_size"), Named("max_valency"), Of(&[(5, 1)])])]),

    // Sparse tensors.
    ("DeserializeSparse DeserializeManySparse", SPARSE),
    ("StringSplit StringSplitV2 SparseCross SparseCrossV2 SparseCrossHashed",
     &[Sizes(&[Any, Is(2)]), VECTOR, PAIR]),
    ("SparseAdd", &[Sizes(&[Any, Of(&[(2, 0)])]), VECTOR, Sizes(&[Of(&[(2, 0)])])]),
    ("SparseReshape", &[Sizes(&[Of(&[(0, 0)]), Of(&[(2, 0)])]), Sizes(&[Of(&[(2, 0)])])]),
    ("SparseReorder", &[Sizes(&[Of(&[(0, 0)]), Of(&[(0, 1)])]), Sizes(&[Of(&[(1, 0)])])]),
    ("SparseSoftmax", &[Sizes(&[Of(&[(1, 0)])])]),
    ("SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul", &[Sizes(&[Of(&[(0, 0)])])]),
    ("SparseTensorDenseAdd", &[Like(3)]),
    ("SparseFillEmptyRowsGrad", &[Sizes(&[Of(&[(0, 0)])]), SCALAR]),
    ("SerializeManySparse", &[Sizes(&[Any, Is(3)])]),

    // Images.
    ("DecodeGif", &[Sizes(&[Any, Any, Any, Is(3)])]),
    ("EncodeJpeg", &[SCALAR]),
    ("SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox",
     &[Sizes(&[Is(3)]), Sizes(&[Is(3)]), Sizes(&[Is(1), Is(1), Is(4)])]),
    ("CropAndResizeGradBoxes", &[Like(2)]),

    // Sequences.
    ("CTCLoss CTCLossV2", &[Sizes(&[Of(&[(0, 1), (3, 0)])]),
                            Sizes(&[Of(&[(0, 0)]), Of(&[(0, 1), (3, 0)]), Of(&[(0, 2)])])]),
    ("CTCGreedyDecoder", &[Sizes(&[Any, Is(2)]), VECTOR, PAIR, Sizes(&[Of(&[(0, 1), (1, 0)]), Is(1)])]),
];
