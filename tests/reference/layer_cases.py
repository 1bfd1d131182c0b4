"""More random ops: products, windows, images, losses, random numbers, strings and XLA's ops."""

import itertools
import math
from collections.abc import Sequence
from random import choice, randint, random, sample, uniform
from typing import Any

from op_cases import (
    ANY,
    COMPLEX,
    FLOATS,
    INTS,
    NUMBERS,
    STRING,
    Case,
    Tensor,
    coin,
    dims,
    generates,
    indices,
    ints,
    is_long,
    narrower,
    scalar,
    tensor,
)


def floats(values: Sequence[float], shape: Sequence[int] | None = None, dtype: str = "f32") -> Tensor:
    return Tensor(dtype, [len(values)] if shape is None else shape, [f"{value:.6e}" for value in values])


def fractions(shape: Sequence[int], dtype: str = "f32") -> Tensor:
    return floats([uniform(0.05, 1) for _ in range(math.prod(shape))], shape, dtype)


def sizes(count: int, least: int = 1, most: int = 3) -> list[int]:
    return [randint(least, most) for _ in range(count)]


@generates("MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3")
def product(op: str) -> Case:
    dtype, batch = choice(FLOATS + NUMBERS), [] if op == "MatMul" else dims(0, 2)
    (m, n, k), left, right = [20, 17, 19] if is_long() else dims(3, 3), coin(), coin()
    x = tensor(dtype, [*batch, *([n, m] if left else [m, n])])
    y = tensor(dtype, [*(batch if op == "BatchMatMul" else narrower(batch)), *([k, n] if right else [n, k])])
    return Case(op, x, y, transpose_a=left, adj_x=left, transpose_b=right, adj_y=right)


@generates("Einsum")
def einsum(op: str) -> Case:
    dtype, size = choice([*FLOATS, *COMPLEX, "i32"]), dict(zip("abcde", dims(5, 5), strict=True))
    terms = ["".join(choice("abcde") for _ in range(randint(0, 3))) for _ in range(randint(1, 2))]
    used = sorted(set("".join(terms)))
    result, dots, batch = sample(used, randint(0, len(used))), choice(["", "..."]), dims(0, 2)
    result += result[:1] * (random() < 0.1)
    operands = [tensor(dtype, [*(narrower(batch) if dots else []), *(size[label] for label in term)]) for term in terms]
    return Case(op, *operands, equation=f"{','.join(dots + term for term in terms)}->{''.join(result)}{dots}")


@generates("MatrixBandPart MatrixSetDiag MatrixSetDiagV3 MatrixDiagV3 MatrixDiagPartV2 MatrixDiagPartV3 DiagPart")
def diagonals(op: str) -> Case:
    dtype, batch, (m, n) = choice(NUMBERS), dims(0, 1), sizes(2, 2, 4)
    low, high = sorted([randint(1 - m, n - 1), randint(1 - m, n - 1)])
    x, padding, band = tensor(dtype, [*batch, m, n]), tensor(dtype, []), ints([low, high])
    stored = tensor(dtype, [*batch, *[high - low + 1] * (low < high), min(m + min(high, 0), n - max(low, 0))])
    operands = {
        "DiagPart": [tensor(dtype, [m, n, m, n])],
        "MatrixBandPart": [x, scalar(randint(-1, 2)), scalar(randint(-1, 2))],
        "MatrixSetDiag": [x, tensor(dtype, [*batch, min(m, n)])],
        "MatrixSetDiagV3": [x, stored, band],
        "MatrixDiagV3": [stored, band, *(scalar(-1 if low == high and coin() else size) for size in (m, n)), padding],
    }.get(op, [x, band, padding])
    align = {"align": f"{choice(['LEFT', 'RIGHT'])}_{choice(['LEFT', 'RIGHT'])}"} if op.endswith("V3") else {}
    return Case(op, *operands, out=[dtype], **align)


@generates("Cholesky MatrixDeterminant MatrixInverse MatrixSolve MatrixTriangularSolve Cross")
def system(op: str) -> Case:
    dtype, batch, n = choice(["f32", "f64"]), dims(0, 1), randint(1, 4)
    if op == "Cross":
        return Case(op, tensor(dtype, [*batch, 3]), tensor(dtype, [*batch, 3]))
    # A heavy diagonal keeps the system well conditioned. Moving it makes the solver choose pivots.
    shift = 0 if op in ("Cholesky", "MatrixTriangularSolve") else randint(0, n)
    cells = [(row + shift) % n == column for row in range(n) for column in range(n)] * math.prod(batch)
    a = floats([uniform(-1, 1) + 6 * is_heavy for is_heavy in cells], [*batch, n, n], dtype)
    return Case(op, a, *[tensor(dtype, [*batch, n, 2])] * ("Solve" in op), adjoint=coin(), lower=coin())


class Sliding:
    """A window on an image, in either data format."""

    def __init__(self, op: str, *, dilates: bool, pads: bool) -> None:
        rank = 3 if "3D" in op or "Volume" in op else 2
        self.is_first = random() < 0.2 and "Patches" not in op and "Argmax" not in op
        self.batch, self.space, self.window = randint(1, 2), sizes(rank, 5, 7 if rank == 2 else 5), sizes(rank)
        self.strides = [randint(1, 2)] * rank if "Depthwise" in op else sizes(rank)
        dilations = sizes(rank, 1, 2 if dilates and coin() else 1)
        padding = choice(["SAME", "VALID", *["EXPLICIT"] * pads])
        margins = [sizes(2, 0, size - 1) if padding == "EXPLICIT" else [0, 0] for size in self.window]
        spans = [1 if padding == "SAME" else (k - 1) * d + 1 for k, d in zip(self.window, dilations, strict=True)]
        rows = zip(self.space, margins, spans, self.strides, strict=True)
        self.places = [(size + sum(margin) - span) // stride + 1 for size, margin, span, stride in rows]
        self.before = [margin[0] for margin in margins]
        if padding == "SAME":
            ends = zip(self.places, self.strides, self.window, self.space, strict=True)
            self.before = [max((places - 1) * stride + span - size, 0) // 2 for places, stride, span, size in ends]
        middle = "DHW"[3 - rank :]
        self.attrs: dict[str, Any] = {
            "strides": self.shape(1, self.strides, 1),
            "padding": padding,
            "data_format": f"NC{middle}" if self.is_first else f"N{middle}C",
        }
        if dilates:
            self.attrs["rates" if "Patches" in op else "dilations"] = self.shape(1, dilations, 1)
        if padding == "EXPLICIT":
            self.attrs["explicit_paddings"] = [size for pair in self.shape([0, 0], margins, [0, 0]) for size in pair]

    def shape(self, batch: Any, space: list[Any], channels: Any) -> list[Any]:
        return [batch, channels, *space] if self.is_first else [batch, *space, channels]

    def maxima(self, values: list[float], channels: int) -> list[float]:
        """The result of max pooling."""
        pixels = itertools.product(*map(range, self.shape(self.batch, self.space, channels)))
        image, results = dict(zip(pixels, values, strict=True)), []
        steps = self.shape(1, self.strides, 1), self.shape(0, self.before, 0), self.shape(1, self.window, 1)
        for place in itertools.product(*map(range, self.shape(self.batch, self.places, channels))):
            axes = zip(place, *steps, strict=True)
            spans = [range(at * stride - before, at * stride - before + size) for at, stride, before, size in axes]
            results.append(max(image.get(pixel, -math.inf) for pixel in itertools.product(*spans)))
        return results


@generates(
    "Conv2D Conv2DBackpropInput Conv2DBackpropFilter Conv3D Conv3DBackpropInputV2 Conv3DBackpropFilterV2 "
    "DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput DepthwiseConv2dNativeBackpropFilter"
)
def convolution(op: str) -> Case:
    dtype, is_depthwise = choice(FLOATS + ["i32"] * (op == "Conv2D")), op.startswith("Depthwise")
    # TensorFlow's depthwise kernels for the CPU take dilations and do not heed them.
    slide = Sliding(op, dilates=not is_depthwise, pads="3D" not in op)
    (inputs, outputs), groups = [7, 9] if is_long() else sizes(2), choice([1, 1, 2]) if op == "Conv2D" else 1
    image = slide.shape(slide.batch, slide.space, inputs * groups)
    weights = [*slide.window, inputs, outputs * groups]
    dy = tensor(dtype, slide.shape(slide.batch, slide.places, outputs * (inputs if is_depthwise else groups)))
    if "BackpropInput" in op:
        return Case(op, ints(image), tensor(dtype, weights), dy, out=[dtype], **slide.attrs)
    others = [ints(weights), dy] if "BackpropFilter" in op else [tensor(dtype, weights)]
    return Case(op, tensor(dtype, image), *others, **slide.attrs)


@generates(
    "AvgPool AvgPoolGrad AvgPool3D AvgPool3DGrad MaxPool MaxPoolV2 MaxPoolGrad MaxPoolGradV2 MaxPoolGradGrad "
    "MaxPoolGradGradV2 MaxPool3D MaxPool3DGrad MaxPool3DGradGrad MaxPoolWithArgmax "
    "ExtractImagePatches ExtractVolumePatches"
)
def pooling(op: str) -> Case:
    dtype, channels = choice(FLOATS + ["i32"] * (op in ("MaxPool", "ExtractImagePatches"))), randint(1, 2)
    slide = Sliding(op, dilates=op == "ExtractImagePatches", pads=op in ("MaxPool", "MaxPoolGrad"))
    image, window = slide.shape(slide.batch, slide.space, channels), slide.shape(1, slide.window, 1)
    x, dy = tensor(dtype, image), tensor(dtype, slide.shape(slide.batch, slide.places, channels))
    attrs = slide.attrs | {"ksizes" if "Patches" in op else "ksize": window}
    if op.startswith("Avg") and "Grad" in op:
        return Case(op, ints(image), dy, out=[dtype], **attrs)
    if op == "MaxPoolWithArgmax":
        return Case(op, x, out=[dtype, "i64"], include_batch_in_index=coin(), **attrs)
    operands = [x]
    if "Grad" in op:
        # Which of two equal maxima gets the gradient is left open, so all differ.
        count = math.prod(image)
        values = [(-1) ** at * 1.02 ** (at // 2) for at in sample(range(count), count)]
        operands = [floats(values, image, dtype), floats(slide.maxima(values, channels), dy.shape, dtype)]
        operands.append(tensor(dtype, image) if "GradGrad" in op else dy)
    if op.endswith("V2"):
        operands += [ints(attrs.pop("ksize")), ints(attrs.pop("strides"))]
    return Case(op, *operands, **attrs)


@generates("SpaceToDepth DepthToSpace BiasAdd LRN LRNGrad")
def channels(op: str) -> Case:
    dtype, shape, data_format = choice(FLOATS), [randint(1, 2), 4, 4, 4], choice(["NHWC", "NCHW"])
    if op.startswith("LRN"):
        operands = [fractions(shape) for _ in range(3 if "Grad" in op else 1)]
        return Case(op, *operands, depth_radius=randint(0, 3), bias=1.5, alpha=0.25, beta=choice([0.5, 0.75]))
    others = [tensor(dtype, [4])] * (op == "BiasAdd")
    return Case(op, tensor(dtype, shape), *others, block_size=2, data_format=data_format)


@generates("FusedBatchNorm FusedBatchNormV3 FusedBatchNormGradV3")
def batch_norm(op: str) -> Case:
    dtype = "f32" if op == "FusedBatchNorm" else choice(["f32", "f16", "bf16"])
    shape, is_first = [2, 13, 11, 3] if is_long() else sizes(4, 2, 3), coin()
    x, vectors = tensor(dtype, shape), [fractions([shape[1 if is_first else 3]]) for _ in range(4)]
    attrs: dict[str, Any] = {"epsilon": 0.01, "is_training": coin(), "data_format": "NCHW" if is_first else "NHWC"}
    if "Grad" in op:
        return Case(op, tensor(dtype, shape), x, *vectors, out=[dtype, *["f32"] * 4], **attrs)
    out = [dtype, *["f32"] * (5 if "V3" in op else 4)]
    return Case(op, x, *vectors, out=out, exponential_avg_factor=choice([1.0, 0.25]), **attrs)


@generates("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits InTopKV2")
def loss(op: str) -> Case:
    dtype, shape = choice(FLOATS), sizes(2, 1, 5)
    if op == "InTopKV2":
        return Case(op, tensor("f32", shape), indices(shape[:1], shape[1]), scalar(randint(1, 3)), out=["i1"])
    labels = indices(shape[:1], shape[1]) if "Sparse" in op else fractions(shape, dtype)
    return Case(op, tensor(dtype, shape), labels, out=[dtype] * 2)


@generates(
    "ResizeArea ResizeBicubic ResizeBicubicGrad ResizeBilinear ResizeBilinearGrad ResizeNearestNeighbor "
    "ResizeNearestNeighborGrad ScaleAndTranslate ScaleAndTranslateGrad"
)
def resized(op: str) -> Case:
    dtype, shape, size = choice([*FLOATS, "i32", "ui8"]), sizes(4, 1, 5), sizes(2, 1, 7)
    operands, out = [tensor(dtype, shape), ints(size)], dtype if "Nearest" in op else "f32"
    if "Grad" in op and "Nearest" not in op:
        operands = [tensor("f32", [shape[0], *size, shape[3]]), tensor("f32", shape)]
    if op.startswith("Scale"):
        operands += [floats([uniform(0.3, 3), uniform(0.3, 3)]), floats([uniform(-1, 1), 0])]
        kernel = choice(["box", "triangle", "gaussian", "lanczos1", "lanczos3", "keyscubic", "mitchellcubic"])
        return Case(op, *operands, out=[out], kernel_type=kernel, antialias=coin())
    alignment = choice([{}, {"align_corners": True}, {} if op == "ResizeArea" else {"half_pixel_centers": True}])
    return Case(op, *operands, out=[out], **alignment)


@generates("ImageProjectiveTransformV3 RGBToHSV HSVToRGB AdjustHue AdjustSaturation AdjustContrastv2")
def picture(op: str) -> Case:
    x = fractions([2, *sizes(2, 2, 5), 3])
    if not op.startswith("Image"):
        return Case(op, x, *[floats([uniform(0, 1)], [])] * op.startswith("Adjust"))
    count = randint(1, 2)
    transforms = floats([uniform(-reach, reach) for reach in [2, 2, 4, 2, 2, 4, 0.05, 0.05] * count], [count, 8])
    modes = {"interpolation": ["NEAREST", "BILINEAR"], "fill_mode": ["CONSTANT", "NEAREST", "REFLECT", "WRAP"]}
    attrs: dict[str, Any] = {key: choice(values) for key, values in modes.items()}
    return Case(op, x, transforms, ints(sizes(2, 1, 5)), floats([0.5], []), **attrs)


@generates(
    "SegmentSum SegmentMean SegmentProd SegmentMax SegmentMin SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN "
    "SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments "
    "SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad"
)
def sorted_segments(op: str) -> Case:
    x, ids = tensor(choice([*FLOATS, "i32"]), [4, *dims(0, 2)]), ints(sorted(sizes(4, 0, 3)))
    count = [scalar(5)] * op.endswith(("Grad", "NumSegments"))
    return Case(op, x, *[indices([4], 4)] * op.startswith("Sparse"), ids, *count)


@generates("Bincount DenseBincount UniqueWithCounts NthElement InplaceAdd InplaceUpdate SparseTensorDenseMatMul")
def counting(op: str) -> Case:
    dtype, shape = choice(["f32", "f64", "i32"]), sizes(2 if op == "DenseBincount" and coin() else 1, 3, 6)
    x, rows = tensor(dtype, [3, 4]), ints([randint(0, 2), randint(0, 2)])
    points, size = Tensor("i64", [3, 2], [str(at) for at in sizes(6, 0, 2)]), Tensor("i64", [2], ["3", "3"])
    weights = tensor(dtype, choice([shape, [0]]))
    is_binary = op == "DenseBincount" and weights.shape == [0] and coin()
    return {
        "UniqueWithCounts": Case(op, tensor(dtype, [7]), out=[dtype, "i32", "i32"]),
        "NthElement": Case(op, x, scalar(randint(0, 3)), reverse=coin()),
        "InplaceAdd": Case(op, x, rows, tensor(dtype, [2, 4])),
        "InplaceUpdate": Case(op, x, rows, tensor(dtype, [2, 4])),
        "SparseTensorDenseMatMul": Case(op, points, tensor(dtype, [3]), size, x, out=[dtype], adjoint_a=coin()),
    }.get(op, Case(op, indices(shape, 5), scalar(4), weights, out=[dtype], binary_output=is_binary))


@generates("Shape Rank Size ToBool ConcatOffset DataFormatDimMap DataFormatVecPermute")
def measure(op: str) -> Case:
    formats: dict[str, Any] = {"src_format": "NHWC", "dst_format": "".join(sample("NHWC", 4))}
    return {
        "ConcatOffset": Case(op, scalar(-1), ints([2, randint(0, 3)]), ints([2, 3]), out=["i32"] * 2),
        "DataFormatDimMap": Case(op, ints(sizes(3, -4, 3)), **formats),
        "DataFormatVecPermute": Case(op, tensor("i32", choice([[4], [2], [4, 2]])), **formats),
    }.get(op, Case(op, tensor(choice(ANY), dims()), out=["i1" if op == "ToBool" else "i32"]))


@generates(
    "StatelessRandomUniform StatelessRandomNormal StatelessTruncatedNormal StatelessRandomUniformInt "
    "StatelessRandomUniformV2 StatelessRandomNormalV2 StatelessTruncatedNormalV2 StatelessRandomUniformIntV2 "
    "StatelessRandomUniformFullIntV2 StatelessRandomGetKeyCounter"
)
def stateless_random(op: str) -> Case:
    dtype, seeds = choice(["i32", "i64", "ui32"] if "Int" in op else FLOATS), tensor(choice(["i32", "i64"]), [2])
    if "Get" in op:
        return Case(op, seeds, out=["ui64"] * 2)
    bounds = [tensor(dtype, []), tensor(dtype, [])] if "UniformInt" in op else []
    state = [tensor("ui64", [1]), tensor("ui64", [2]), scalar(choice([1, 3]))] if "V2" in op else [seeds]
    return Case(op, ints([600] if is_long() else dims(0, 2)), *state, *bounds, out=[dtype])


@generates("AsString StringFormat StringToNumber StringLength StringUpper StringToHashBucketFast ReduceJoin")
def text(op: str) -> Case:
    dtype, words = choice([*FLOATS, *INTS, "i1"]), tensor(STRING, sizes(3))
    style: dict[str, Any] = {"width": choice([-1, 9]), "fill": choice(["", "", "0", "+", "-"])}
    if dtype in FLOATS:
        style |= {"precision": choice([-1, 0, 3]), choice(["scientific", "shortest"]): coin()}
    shown = tensor(choice(["f32", "f64", "i32", "i1", STRING]), sizes(randint(0, 3), 1, 5))
    numbers = Tensor(STRING, [2], [choice(['"12"', '" -3 "', '"+7"', '"1e3"', '"0.25"']) for _ in range(2)])
    return {
        "AsString": Case(op, tensor(dtype, dims(0, 1)), out=[STRING], **style),
        "StringFormat": Case(op, shown, out=[STRING], template="x = %s!", summarize=choice([-1, 1, 2])),
        "StringToNumber": Case(op, numbers, out=[choice(["f32", "f64", "i32", "i64"])]),
        "StringLength": Case(op, words, out=["i32"]),
        "StringToHashBucketFast": Case(op, words, out=["i64"], num_buckets=1000),
        "ReduceJoin": Case(op, words, ints(sample(range(3), randint(1, 3))), separator="-", keep_dims=coin()),
    }.get(op, Case(op, words))


def message(fields: dict[int, int | Sequence[int]]) -> bytes:
    """A protocol buffer of small integers, by field number."""
    lists = {number: [values] if isinstance(values, int) else values for number, values in fields.items()}
    return bytes(byte for number, values in lists.items() for value in values for byte in (number << 3, value))


@generates("XlaDynamicSlice XlaDynamicUpdateSlice XlaPad XlaSort XlaKeyValueSort XlaBroadcastHelper")
def xla_layout(op: str) -> Case:
    dtype, shape = choice([*FLOATS, "i32"]), sizes(randint(1, 3), 2, 4)
    x, part, rank = tensor(dtype, shape), [randint(1, size) for size in shape], len(shape)
    begin, keys = ints(sizes(rank, -1, 3)), ints(sample(range(99), math.prod(shape)), shape)
    return {
        "XlaDynamicSlice": Case(op, x, begin, ints(part)),
        "XlaDynamicUpdateSlice": Case(op, x, tensor(dtype, part), begin),
        "XlaPad": Case(op, x, tensor(dtype, []), begin, ints(sizes(rank, -1, 2)), ints(sizes(rank, 0, 2))),
        "XlaKeyValueSort": Case(op, keys, x, out=["i32", dtype]),
        "XlaBroadcastHelper": Case(op, x, tensor(dtype, shape[:1]), ints([0]), out=[dtype] * 2),
    }.get(op, Case(op, x))


@generates("XlaDotV2 XlaConvV2 XlaGather")
def xla_numbered(op: str) -> Case:
    dtype, (a, b, c, d), order = choice(FLOATS), sizes(4, 2, 3), sample(range(3), 3)

    def shuffled(shape: Sequence[int]) -> Tensor:
        return tensor(dtype, [shape[order.index(axis)] for axis in range(3)])

    if op == "XlaGather":
        within = sorted(sample(range(4), 2))
        numbers = message({1: within, 2: order[0], 3: order[:2], 4: 1})
        block = ints([[1, 2, 2][order.index(axis)] for axis in range(3)])
        starts = ints(sizes(2 * a * d, -1, 3), [a, 2, d])
        return Case(op, shuffled([a, b, c]), starts, block, dimension_numbers=numbers, indices_are_sorted=False)
    if op == "XlaDotV2":
        numbers = message({1: order[1], 2: 0, 3: order[0], 4: 2})
        return Case(op, shuffled([a, b, c]), tensor(dtype, [b, d, a]), dimension_numbers=numbers, precision_config="")
    numbers = message({7: order[0], 11: order[1], 8: order[2], 6: 0, 3: 1, 4: 2, 9: 1, 12: 2, 10: 0})
    steps, margins = [ints(sizes(1, 1, 2)) for _ in range(3)], ints(sizes(2, -1, 2), [1, 2])
    operands = [shuffled([a, 7, c]), tensor(dtype, [2, c, d]), steps[0], margins, *steps[1:], scalar(1)]
    return Case(op, *operands, dimension_numbers=numbers, precision_config="")
