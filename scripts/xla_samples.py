"""A valid use of each op whose XLA kernel may want to know the value of an operand, or may refuse a type late."""

from typing import Any

import numpy as np
import tensorflow as tf

# The inputs in the order of the op's signature, and the attributes.
Sample = tuple[list[Any], dict[str, Any]]


def ones(*shape: int) -> Any:
    return np.ones(shape, np.float32)


def each(ops: str, *inputs: Any, **attrs: Any) -> dict[str, Sample]:
    return {op: (list(inputs), attrs) for op in ops.split()}


X, IMAGE, VOLUME, SEED = ones(4, 4), ones(1, 4, 4, 1), ones(1, 4, 4, 4, 1), [1, 2]
KEY, COUNTER, PHILOX = np.ones(1, np.uint64), np.ones(2, np.uint64), 1
SAME: dict[str, Any] = {"strides": [1, 1, 1, 1], "padding": "SAME"}
SAME_3D: dict[str, Any] = {"strides": [1, 1, 1, 1, 1], "padding": "SAME"}
WINDOW, NO_PADDING, PADDING = [1, 1, 1, 1], [[0, 0], [0, 0]], [[1, 1], [1, 1]]

SAMPLES = {
    **each("Sum Prod Min Max Mean ArgMax ArgMin Cumsum Cumprod CumulativeLogsumexp ExpandDims", X, 1),
    **each("All Any", X > 0, 1),
    **each("AvgPoolGrad", [1, 4, 4, 1], IMAGE, ksize=WINDOW, **SAME),
    **each("AvgPool3DGrad", [1, 4, 4, 4, 1], VOLUME, ksize=[1, 1, 1, 1, 1], **SAME_3D),
    **each("BatchToSpace", ones(4, 2, 2, 1), NO_PADDING, block_size=2),
    **each("BatchToSpaceND", ones(4, 2, 2, 1), [2, 2], NO_PADDING),
    **each("Bincount DenseBincount", [1, 2], 4, ones(2)),
    **each("BroadcastArgs BroadcastGradientArgs", [4, 4], [4, 4]),
    **each("BroadcastTo Reshape", X, [4, 4]),
    **each("Concat", 1, (X, X)),
    **each("ConcatV2", (X, X), 1),
    **each("Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter", IMAGE, WINDOW, IMAGE, **SAME),
    **each("Conv2DBackpropInput DepthwiseConv2dNativeBackpropInput", [1, 4, 4, 1], ones(1, 1, 1, 1), IMAGE, **SAME),
    **each("Conv3DBackpropFilterV2", VOLUME, [1, 1, 1, 1, 1], VOLUME, **SAME_3D),
    **each("Conv3DBackpropInputV2", [1, 4, 4, 4, 1], ones(1, 1, 1, 1, 1), VOLUME, **SAME_3D),
    **each("DynamicPartition", X, [0, 1, 0, 1], num_partitions=2),
    **each("DynamicStitch ParallelDynamicStitch", ([0, 1, 2, 3],), (X,)),
    **each("Empty RandomStandardNormal RandomUniform TruncatedNormal", [4, 4], dtype=tf.float32),
    **each("EmptyTensorList TensorListReserve", [4], 4, element_dtype=tf.float32),
    **each("Fill", [4, 4], 1.0),
    **each("GatherV2", X, [1, 2], 1),
    **each("InTopKV2", X, [0, 1, 2, 3], 2),
    **each("InvertPermutation", [1, 0]),
    **each("IRFFT", ones(3).astype(np.complex64), [4]),
    **each("IRFFT2D", ones(4, 3).astype(np.complex64), [4, 4]),
    **each("IRFFT3D", ones(4, 4, 3).astype(np.complex64), [4, 4, 4]),
    **each("LinSpace", 0.0, 1.0, 4),
    **each("ListDiff", [1, 2, 3], [2]),
    **each("LRN", IMAGE),
    **each("MatrixBandPart", X, 1, 1),
    **each("MatrixDiagPartV2 MatrixDiagPartV3", X, 0, 0.0),
    **each("MatrixDiagV2 MatrixDiagV3", ones(4), 0, 4, 4, 0.0),
    **each("MatrixSetDiagV2 MatrixSetDiagV3", X, ones(4), 0),
    **each("MaxPoolV2", IMAGE, WINDOW, WINDOW, padding="SAME"),
    **each("MaxPoolGradV2 MaxPoolGradGradV2", IMAGE, IMAGE, IMAGE, WINDOW, WINDOW, padding="SAME"),
    **each("MirrorPad MirrorPadGrad", ones(6, 6), PADDING, mode="REFLECT"),
    **each("Multinomial", X, 2),
    **each("NonMaxSuppressionV3", X, ones(4), 2, 0.5, 0.0),
    **each("NonMaxSuppressionV4", X, ones(4), 2, 0.5, 0.0, pad_to_max_output_size=True),
    **each("OneHot", [1, 2], 4, 1.0, 0.0),
    **each("Pad", X, PADDING),
    **each("PadV2", X, PADDING, 0.0),
    **each("ParameterizedTruncatedNormal", [4, 4], 0.0, 1.0, -2.0, 2.0),
    **each("QuantizeAndDequantizeV3", X, 0.0, 1.0, 8),
    **each("RandomUniformInt", [4, 4], 0, 9),
    **each("Range", 1, 4, 1),
    **each("ResizeBilinear ResizeNearestNeighbor", IMAGE, [8, 8]),
    **each("ReverseV2", X, [1]),
    **each("ReverseSequence", X, [1, 2, 3, 4], seq_dim=1),
    **each("RFFT", ones(4), [4]),
    **each("RFFT2D", X, [4, 4]),
    **each("RFFT3D", ones(4, 4, 4), [4, 4, 4]),
    **each("Roll", X, 1, 1),
    **each("ScatterNd", [[0], [1], [2], [3]], X, [4, 4]),
    **each("SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2", X, [0, 0, 1, 1], 2),
    **each("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum", X, [0, 0, 1, 1], 2),
    **each("Slice", X, [1, 1], [2, 2]),
    **each("SpaceToBatch", IMAGE, NO_PADDING, block_size=2),
    **each("SpaceToBatchND", IMAGE, [2, 2], NO_PADDING),
    **each("SparseToDense", [[1, 1]], [4, 4], [1.0], 0.0),
    **each("Split", 1, X, num_split=2),
    **each("SplitV", X, [1, 3], 1, num_split=2),
    **each("StatelessMultinomial", X, 2, SEED),
    **each("StatelessParameterizedTruncatedNormal", [4, 4], SEED, 0.0, 1.0, -2.0, 2.0),
    **each("StatelessRandomNormal StatelessRandomUniform StatelessTruncatedNormal", [4, 4], SEED),
    **each("StatelessRandomUniformFullInt", [4, 4], SEED),
    **each("StatelessRandomUniformInt", [4, 4], SEED, 0, 9),
    **each("StatelessRandomNormalV2 StatelessRandomUniformV2 StatelessTruncatedNormalV2", [4, 4], KEY, COUNTER, PHILOX),
    **each("StatelessRandomUniformFullIntV2", [4, 4], KEY, COUNTER, PHILOX),
    **each("StatelessRandomUniformIntV2", [4, 4], KEY, COUNTER, PHILOX, 0, 9),
    **each("StridedSlice", X, [1], [3], [1]),
    **each("StridedSliceGrad", [4, 4], [1], [3], [1], ones(2, 4)),
    **each("TensorListFromTensor", X, [4]),
    **each("TensorListSplit", X, [2, 4], np.array([2, 2], np.int64)),
    **each("TensorStridedSliceUpdate", X, [1], [3], [1], ones(2, 4)),
    **each("Tile", X, [2, 2]),
    **each("TopKV2", X, 2),
    **each("Transpose ConjugateTranspose", X, [1, 0]),
    **each("Unique", [1, 2, 2]),
    **each("UniqueV2", [1, 2, 2], [0]),
}
