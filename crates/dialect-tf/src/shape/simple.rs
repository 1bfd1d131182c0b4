//! The ops whose shapes need no code of their own.

use super::rule::Rule::{self, *};
use super::rule::Size::*;
use super::table::{Row, SCALAR, VECTOR};

const MATRIX: Rule = Sizes(&[Any, Any]);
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
      IFFT IFFT2D IFFT3D InplaceAdd InplaceSub InplaceUpdate InvGrad MakeUnique MatrixBandPart Ndtri \
      Print QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 \
      QuantizeAndDequantizeV4 RefIdentity RegexFullMatch RegexReplace Relayout RelayoutLike Reverse \
      ReverseV2 Roll ScatterNdNonAliasingAdd Spence StatelessShuffle StaticRegexReplace \
      StochasticCastToInt StridedSliceAssign StringLength StringLower StringToHashBucket \
      StringToHashBucketFast StringToHashBucketStrong StringToNumber StringUpper TensorScatterAdd \
      TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate TensorStridedSliceUpdate \
      UnicodeScript UnicodeTranscode UniformDequantize UniformQuantize UniformQuantizedClipByValue \
      UniformRequantize XlaClusterOutput XlaDynamicUpdateSlice XlaReducePrecision XlaSort \
      _EagerConst _HostCast Dilation2DBackpropInput DrawBoundingBoxes DrawBoundingBoxesV2 \
      RandomIndexShuffle", &[Like(0)]),
    ("TPUEmbeddingActivations StackPushV2 Dilation2DBackpropFilter ResizeBilinearGrad \
      ResizeBicubicGrad LowerBound UpperBound", &[Like(1)]),
    ("ApproximateEqual", &[Merged(&[0, 1])]),
    ("XlaKeyValueSort", &[Merged(&[0, 1])]),
    ("CustomAggregator", &[Like(0), SCALAR, SCALAR, VECTOR]),
    ("FakeQuantWithMinMaxVarsGradient", &[Merged(&[0, 1]), SCALAR]),
    ("QuantizeAndDequantizeV4Grad", &[Merged(&[0, 1]), Merged(&[2, 3])]),

    // Collectives.
    ("CollectiveAllToAllV2 CollectiveAllToAllV3 CollectiveBcastSendV2 CollectivePermute \
      CollectiveReduceV2 CollectiveReduceV3 CrossReplicaSum NcclBroadcast NcclReduce XlaAllReduce", &[Like(0)]),
    ("CollectiveBcastRecvV2", &[ShapeIn(3)]),

    // Variables that are references.
    ("AssignAdd AssignSub", &[Merged(&[0, 1])]),
    ("ApplyAdaMax ApplyAdadelta ApplyAdagrad ApplyAdagradDA ApplyAdagradV2 ApplyAdam ApplyAddSign \
      ApplyCenteredRMSProp ApplyFtrl ApplyFtrlV2 ApplyGradientDescent ApplyMomentum ApplyPowerSign \
      ApplyProximalAdagrad ApplyProximalGradientDescent ApplyRMSProp ScatterAdd ScatterDiv ScatterMax \
      ScatterMin ScatterMul ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdSub ScatterNdUpdate \
      ScatterSub ScatterUpdate SparseApplyAdadelta SparseApplyAdagrad SparseApplyAdagradDA \
      SparseApplyAdagradV2 SparseApplyCenteredRMSProp SparseApplyFtrl SparseApplyFtrlV2 \
      SparseApplyMomentum SparseApplyProximalAdagrad SparseApplyProximalGradientDescent \
      SparseApplyRMSProp", &[Like(0)]),

    // Scalars.
    ("Size Rank L2Loss ToBool Timestamp DeviceIndex GlobalIterId XlaReplicaId CountUpTo ResourceCountUpTo \
      VarIsInitializedOp IsVariableInitialized TensorListLength TensorArraySizeV3 TensorArrayWriteV3 \
      TensorArrayScatterV3 TensorArraySplitV3 TensorMapSize TensorMapHasKey StatelessRandomGetAlg \
      StringFormat ReadFile ShardedFilename ShardedFilespec SerializeTensor EncodeJpegVariableQuality \
      EncodeWav ScalarSummary HistogramSummary ImageSummary AudioSummary AudioSummaryV2 TensorSummary \
      TensorSummaryV2 SummaryWriter LookupTableSize LookupTableSizeV2 HashTableV2 AnonymousHashTable \
      OptionalFromValue OptionalHasValue OptionalNone MutexV2 MutexLock QueueSizeV2 QueueIsClosedV2 \
      StageSize MapSize", &[SCALAR]),
    ("AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3 AnonymousMemoryCache \
      AnonymousMultiDeviceIterator AnonymousMultiDeviceIteratorV3 AnonymousRandomSeedGenerator \
      AnonymousSeedGenerator DummyMemoryCache DummySeedGenerator DummyIterationCounter Iterator \
      IteratorV2 IteratorFromStringHandle IteratorFromStringHandleV2 IteratorGetDevice \
      IteratorGetNextAsOptional IteratorToStringHandle MultiDeviceIterator \
      MultiDeviceIteratorFromStringHandle MultiDeviceIteratorInit MultiDeviceIteratorToStringHandle \
      OneShotIterator SerializeIterator DatasetCardinality DatasetToGraph DatasetToGraphV2 \
      CompressElement", &[SCALAR]),
    ("TPUCompilationResult ShutdownTPUSystem CollectiveAssignGroupV2 CollectiveInitializeCommunicator \
      IsTPUEmbeddingInitialized CollateTPUEmbeddingMemory ConfigureTPUEmbeddingHost \
      ConfigureTPUEmbeddingMemory ExecuteTPUEmbeddingPartitioner WorkerHeartbeat \
      XlaRecvTPUEmbeddingDeduplicationData GetStatsFromListOfSparseCoreCooTensors Prelinearize \
      PrelinearizeTuple", &[SCALAR]),

    // Vectors.
    ("BroadcastGradientArgs ListDiff NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 \
      NonMaxSuppressionWithOverlaps TPUOrdinalSelector MatchingFiles \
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
    ("TensorArrayConcatV3", &[Unknown, VECTOR]),
    ("_XlaCompileMlirPlaceholderProgramKey", &[Sizes(&[Is(3)])]),
    ("_TPUCompileMlir", &[SCALAR, Sizes(&[Is(3)])]),

    // Sparse tensors.
    ("DeserializeSparse DeserializeManySparse DenseToDenseSetOperation SparseReduceSumSparse", SPARSE),
    ("StringSplit StringSplitV2 SparseCross SparseCrossV2 SparseCrossHashed",
     &[Sizes(&[Any, Is(2)]), VECTOR, PAIR]),
    ("SparseAdd", &[Sizes(&[Any, Of(&[(2, 0)])]), VECTOR, Sizes(&[Of(&[(2, 0)])])]),
    ("SparseReshape", &[Sizes(&[Of(&[(0, 0)]), Of(&[(2, 0)])]), Sizes(&[Of(&[(2, 0)])])]),
    ("SparseReorder", &[Sizes(&[Of(&[(0, 0)]), Of(&[(0, 1)])]), Sizes(&[Of(&[(1, 0)])])]),
    ("SparseSlice", &[Sizes(&[Any, Of(&[(2, 0)])]), VECTOR, Like(2)]),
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
