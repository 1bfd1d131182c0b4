//! Ops that only run on a host: readers, queues, samplers, decoders, and sparse and ragged tensors.

use super::rule::Rule::{self, *};
use super::rule::Size::*;
use super::rule::{MATRIX, Row, SCALAR, VECTOR};
use super::{array, gather, handles, image, linalg, sparse};

const PAIR: Rule = Sizes(&[Is(2)]);
const CELL: Rule = Sizes(&[Of(&[(0, 0)]), Of(&[(1, 1)])]);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    // Handles, and what is asked of them.
    ("AnonymousMutableDenseHashTable AnonymousMutableHashTable AnonymousMutableHashTableOfTensors \
      FIFOQueueV2 PaddingFIFOQueueV2 PriorityQueueV2 RandomShuffleQueueV2 FixedLengthRecordReaderV2 \
      IdentityReaderV2 TFRecordReaderV2 TextLineReaderV2 WholeFileReaderV2 GetSessionHandle \
      GetSessionHandleV2 StatsAggregatorHandle StatsAggregatorHandleV2 ThreadPoolHandle EmptyTensorMap \
      TensorMapErase TensorMapInsert CompositeTensorVariantFromComponents WrapDatasetVariant \
      UnwrapDatasetVariant WindowOp FilterByLastComponentDataset RegisterDataset RegisterDatasetV2 \
      AccumulatorNumAccumulated ResourceAccumulatorNumAccumulated BarrierIncompleteSize BarrierReadySize \
      MapIncompleteSize OrderedMapIncompleteSize OrderedMapSize QueueIsClosed QueueSize \
      ReaderNumRecordsProduced ReaderNumRecordsProducedV2 ReaderNumWorkUnitsCompleted \
      ReaderNumWorkUnitsCompletedV2 ReaderRead ReaderReadV2 ReaderSerializeState ReaderSerializeStateV2 \
      StatsAggregatorSummary ComputeBatchSize DatasetFingerprint GetOptions IteratorGetModelProto \
      AddSparseToTensorsMap GetTpuTaskId ComputeDedupDataSize ComputeDedupDataSizeV2 MergeDedupData \
      XlaRecvTPUEmbeddingDeduplicationDataV2 TensorArrayScatterV2 TensorArraySizeV2 TensorArraySplitV2 \
      TensorArrayWriteV2 DebugNanCount LoopCond RequantizationRange RequantizationRangePerChannel", &[SCALAR]),
    ("Barrier ConditionalAccumulator ResourceConditionalAccumulator SparseConditionalAccumulator \
      FIFOQueue PaddingFIFOQueue PriorityQueue RandomShuffleQueue FakeQueue FixedLengthRecordReader \
      IdentityReader TFRecordReader TextLineReader WholeFileReader MutableDenseHashTable \
      MutableHashTable MutableHashTableOfTensors Stack TensorArrayV2 TensorArrayGradV2", &[PAIR]),
    ("ReaderReadUpTo ReaderReadUpToV2 AddManySparseToTensorsMap TpuHandleToProtoKey", &[VECTOR]),
    ("ComputeDedupDataTupleMask ComputeDedupDataTupleMaskV2", &[MATRIX]),
    ("LookupTableExport", &[VECTOR, Unknown]),
    ("TensorArrayConcatV2", &[Unknown, VECTOR]),
    ("GetElementAtIndex", &[ShapesAttr("output_shapes")]),

    // One result for each element.
    ("CheckPinned DecodeCSV FFTND IFFTND RFFTND IRFFTND IsotonicRegression Substr \
      _TensorToHashBucketFast", &[Like(0)]),
    ("QuantizeDownAndShrinkRange Requantize RequantizePerChannel", &[Like(0), SCALAR]),
    ("BoostedTreesBucketize", &[Indexed(|node, result| node.ranked(result, 1))]),
    ("NonDeterministicInts", &[ShapeIn(0)]),
    ("MatrixExponential", &[With(linalg::square)]),
    ("NthElement", &[With(|node| Some(node.shape(0)?.split_last()?.1.into()))]),
    ("UnravelIndex", &[With(array::unravel)]),

    // Samples.
    ("AllCandidateSampler FixedUnigramCandidateSampler LearnedUnigramCandidateSampler \
      LogUniformCandidateSampler ThreadUnsafeUnigramCandidateSampler UniformCandidateSampler",
     &[Sizes(&[Named("num_sampled")]), Sizes(&[Of(&[(0, 0)]), Named("num_true")]), Sizes(&[Named("num_sampled")])]),
    ("ComputeAccidentalHits", &[VECTOR]),
    ("SobolSample", &[Sizes(&[In(1), In(0)])]),

    // Text.
    ("UnicodeDecode UnicodeDecodeWithOffsets", &[With(sparse::element_splits), VECTOR]),
    ("UnicodeEncode", &[With(sparse::rows::<1>)]),
    ("StringNGrams", &[VECTOR, Sizes(&[Of(&[(1, 0)])])]),
    ("UnsortedSegmentJoin", &[With(gather::unsorted_segments)]),
    ("Fingerprint", &[With(handles::fingerprint)]),

    // Images and sound.
    ("ImageProjectiveTransformV2 ImageProjectiveTransformV3", &[With(image::resize::<2>)]),
    ("ExtractGlimpse ExtractGlimpseV2", &[With(image::resize::<1>)]),
    ("CropAndResizeGradImage", &[With(|node| node.ranked_shape_in(3, 4))]),
    ("FractionalMaxPoolGrad", &[With(|node| node.ranked(0, 4))]),
    ("ScaleAndTranslateGrad", &[Like(1)]),
    ("DecodeImage", &[Only(|node| node.flag("expand_animations") == Some(false)), With(image::decode)]),
    ("DecodeWav", &[Sizes(&[Named("desired_samples"), Named("desired_channels")]), SCALAR]),
    ("Mfcc", &[Sizes(&[Of(&[(0, 0)]), Of(&[(0, 1)]), Named("dct_coefficient_count")])]),
    ("AudioSpectrogram", &[With(image::spectrogram)]),
    ("CombinedNonMaxSuppression", &[Jointly(image::suppress_by_class)]),

    // Recurrent cells and decoders.
    ("GRUBlockCell LSTMBlockCell", &[CELL]),
    ("CTCBeamSearchDecoder", &[Indexed(sparse::beams)]),

    // Sparse tensors.
    ("SparseSegmentSumGradV2 SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2", &[With(gather::segments), VECTOR]),
    ("SparseAddGrad", &[Sizes(&[Of(&[(1, 0)])]), Sizes(&[Of(&[(2, 0)])])]),
    ("SparseSliceGrad", &[Sizes(&[Of(&[(1, 0)])])]),
    ("SparseSparseMaximum SparseSparseMinimum TakeManySparseFromTensorsMap", &[MATRIX, VECTOR]),
    ("SparseConcat", &[Jointly(sparse::concat)]),
    ("SparseSplit", &[Indexed(sparse::split)]),
    ("SparseReduceMax", &[With(sparse::reduce)]),
    ("SparseBincount", &[With(sparse::bincount)]),
    ("DenseToDenseSetOperation DenseCountSparseOutput", &[Jointly(sparse::like_dense)]),

    // Ragged tensors.
    ("RaggedTensorToTensor", &[With(sparse::ragged_to_dense)]),
    ("RaggedTensorToSparse", &[Jointly(sparse::ragged_to_sparse)]),
    ("RaggedTensorToVariant", &[With(sparse::ragged_to_variant)]),
    ("RaggedTensorToVariantGradient", &[ShapeIn(2)]),
    ("RaggedTensorFromVariant", &[Indexed(sparse::ragged_from_variant)]),
    ("RaggedFillEmptyRows", &[VECTOR, VECTOR, VECTOR, Sizes(&[Of(&[(0, 0), (1, 0)])])]),
    ("RaggedFillEmptyRowsGrad", &[Sizes(&[Of(&[(0, 0)])]), SCALAR]),
];
