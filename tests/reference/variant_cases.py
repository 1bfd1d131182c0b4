"""Random uses of the rarer ops, most of which are an older or a newer version of one in the other files."""

import math
from collections.abc import Sequence
from random import choice, randint

import layer_cases
from op_cases import ANY, FLOATS, GENERATORS, NUMBERS, STRING, Case, Tensor, coin, dims, generates, ints, scalar, tensor

# TensorFlow runs these only in a graph, and some only in a graph of an old version.
NEED_A_GRAPH = {"AccumulateNV2", "Conv3DBackpropFilter", "Conv3DBackpropInput", "InvGrad", "ParallelConcat"}

# TensorFlow has kernels for these only in XLA, as for the ops that are named after it.
NEED_XLA = {"SegmentMaxV2", "SegmentMinV2", "SegmentProdV2", "SegmentSumV2"}

# Each of these takes the operands and the attributes of another.
TWINS = {
    "DebugGradientIdentity": "Identity",
    "DeepCopy": "Identity",
    "FusedBatchNormGradV2": "FusedBatchNormGradV3",
    "GuaranteeConst": "Identity",
    "InplaceSub": "InplaceAdd",
    "InvGrad": "ReciprocalGrad",
    "MatrixDiagV2": "MatrixDiagV3",
    "MatrixSetDiagV2": "MatrixSetDiagV3",
    "ScatterNdNonAliasingAdd": "TensorScatterAdd",
    "StringLower": "StringUpper",
    "XlaConv": "XlaConvV2",
    "XlaDot": "XlaDotV2",
    "XlaSharding": "Identity",
    "_EagerConst": "Identity",
}


def like(other: str, op: str) -> Case:
    """A case of the op `other`, under the name `op`."""
    case = GENERATORS[other](other)
    case.op = op
    return case


def numbers_in(x: Tensor) -> list[int]:
    return [int(value) for value in x.values or []]


def twin(op: str) -> Case:
    case = like(TWINS[op], op)
    if op.startswith("Matrix"):
        del case.attrs["align"]
    if op.startswith("Fused"):
        case.operands = case.operands[:5]
    if op == "StringLower":
        case.operands = (Tensor(STRING, [2], ['"Ab C"', '"dE"']),)
    return case


GENERATORS.update(dict.fromkeys(TWINS, twin))


@generates("Conv Conv3DBackpropFilter Conv3DBackpropInput")
def convolution(op: str) -> Case:
    """The gradients take the forward op's operand in place of its shape."""
    other = choice(["Conv2D", "Conv3D"]) if op == "Conv" else f"{op}V2"
    while str((case := like(other, op)).attrs["data_format"]).startswith("NC"):
        pass
    if op == "Conv":
        image, weights = (x.shape or [] for x in case.operands)
        case.attrs |= {"data_format": "CHANNELS_LAST", "groups": image[-1] // weights[-2]}
        return case
    at = int("Filter" in op)
    whole = tensor(case.operands[2].dtype, numbers_in(case.operands[at]))
    case.operands = (*case.operands[:at], whole, *case.operands[at + 1 :])
    return case


@generates("FusedBatchNormV2 FusedBatchNormGrad")
def batch_norm(op: str) -> Case:
    case = like("FusedBatchNormGradV3" if "Grad" in op else "FusedBatchNormV3", op)
    case.operands, case.results = case.operands[:5], case.results[:5]
    return case


@generates("MaxPoolGradWithArgmax")
def unpooling(op: str) -> Case:
    case = like("MaxPoolWithArgmax", op)
    (x,), counts_batches = case.operands, case.attrs["include_batch_in_index"]
    window, strides, shape = case.attrs["ksize"], case.attrs["strides"], list(x.shape or [])
    assert isinstance(window, list) and isinstance(strides, list)
    spans = [1] * 4 if case.attrs["padding"] == "SAME" else window
    pooled = [(size - span) // stride + 1 for size, span, stride in zip(shape, spans, strides, strict=True)]
    size, count = math.prod(shape[1:]), math.prod(pooled[1:])
    starts = [batch * size if counts_batches else 0 for batch in range(shape[0])]
    places = Tensor("i64", pooled, [str(start + randint(0, size - 1)) for start in starts for _ in range(count)])
    case.operands, case.results = (x, tensor(x.dtype, pooled), places), case.results[:1]
    return case


@generates("ImageProjectiveTransformV2 InTopK")
def with_fewer_operands(op: str) -> Case:
    case = like(op.replace("V2", "V3") if "Image" in op else f"{op}V2", op)
    if op == "InTopK":
        case.attrs["k"] = numbers_in(case.operands[-1])[0]
    case.operands = case.operands[:-1]
    return case


@generates("SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2")
def counted_segments(op: str) -> Case:
    return Case(op, *like("SegmentSum", op).operands, scalar(randint(4, 5)))


@generates("AccumulateNV2 ParallelConcat ShapeN XlaOptimizationBarrier")
def several(op: str) -> Case:
    dtype, shape, count = choice(NUMBERS), [1, *layer_cases.sizes(randint(0, 2))], randint(1, 3)
    operands = [tensor(dtype, shape) for _ in range(count)]
    if op in ("ShapeN", "XlaOptimizationBarrier"):
        return Case(op, *operands, out=[choice(["i32", "i64"]) if op == "ShapeN" else dtype] * count)
    return Case(op, *operands, shape=(count if op == "ParallelConcat" else 1, *shape[1:]))


@generates("BatchToSpace SpaceToBatch")
def square_blocks(op: str) -> Case:
    x = tensor(choice([*FLOATS, "i32"]), [4, *(choice([2, 4]) for _ in range(2)), randint(1, 2)])
    return Case(
        op, x, ints([margin for _ in range(2) for margin in choice([[0, 0], [1, 1], [0, 2]])], [2, 2]), block_size=2
    )


@generates("BiasAddV1 CheckNumerics CheckNumericsV2 Complex Empty EnsureShape Reverse SparseMatMul")
def simple(op: str) -> Case:
    dtype, shape, part = choice(FLOATS), layer_cases.sizes(randint(2, 3)), choice(["f32", "f64"])
    x, flags = tensor(dtype, shape), [coin(), coin()]
    factors = [
        tensor(choice(["f32", "bf16"]), sizes[:: -1 if flag else 1])
        for sizes, flag in zip([[2, 3], [3, 4]], flags, strict=True)
    ]
    return {
        "BiasAddV1": Case(op, x, tensor(dtype, shape[-1:])),
        "Complex": Case(op, tensor(part, shape), tensor(part, choice([shape, []])), out=[f"complex<{part}>"]),
        "Empty": Case(op, ints(dims()), out=[choice(NUMBERS)], init=True),
        "EnsureShape": Case(op, tensor(choice(ANY), shape), shape=tuple(choice([size, -1]) for size in shape)),
        "Reverse": Case(op, tensor(choice(ANY), shape), tensor("i1", [len(shape)])),
        "SparseMatMul": Case(op, *factors, out=["f32"], transpose_a=flags[0], transpose_b=flags[1]),
    }.get(op, Case(op, x, message="here"))


@generates("ParallelDynamicStitch ShardedFilename")
def assemble(op: str) -> Case:
    if op == "ShardedFilename":
        return Case(op, tensor(STRING, []), scalar(randint(0, 200)), scalar(randint(1, 200_000)))
    # Which of two rows for one place is kept is left open.
    dtype, rest = choice(ANY), dims(0, 2)
    return Case(op, ints([3, 0]), ints([2, 1, 4]), tensor(dtype, [2, *rest]), tensor(dtype, [3, *rest]), out=[dtype])


@generates("StatelessRandomGetAlg StatelessRandomGetKeyCounterAlg StatelessRandomUniformFullInt")
def stateless_random(op: str) -> Case:
    seeds = tensor(choice(["i32", "i64"]), [2])
    if "FullInt" in op:
        return Case(op, ints(dims(0, 2)), seeds, out=[choice(["i32", "i64", "ui32", "ui64"])])
    return Case(op, seeds, out=["ui64", "ui64", "i32"]) if "Key" in op else Case(op, out=["i32"])


@generates("XlaEinsum XlaRemoveDynamicDimensionSize XlaSetBound XlaSetDynamicDimensionSize")
def xla_sizes(op: str) -> Case:
    dtype, (a, b, c) = choice(FLOATS), layer_cases.sizes(3, 2, 4)
    x, axis = tensor(dtype, [a, b]), scalar(randint(0, 1))
    return {
        "XlaEinsum": Case(op, x, tensor(dtype, [b, c]), equation=choice(["ab,bc->ac", "ab,bc->ca", "ab,bc->abc"])),
        "XlaSetBound": Case(op, scalar(a), scalar(9)),
        "XlaSetDynamicDimensionSize": Case(op, x, axis, scalar(randint(1, 2))),
    }.get(op, Case(op, x, axis))


@generates("XlaConcatND XlaSplitND")
def xla_tiles(op: str) -> Case:
    dtype, rank = choice([*FLOATS, "i32"]), randint(1, 2)
    counts, tile, paddings = layer_cases.sizes(rank), layer_cases.sizes(rank, 2), layer_cases.sizes(rank, 0, 1)
    if op == "XlaConcatND":
        tiles: Sequence[Tensor] = [tensor(dtype, tile) for _ in range(math.prod(counts))]
        return Case(op, *tiles, num_concats=counts, paddings=paddings)
    whole = [count * size - padding for count, size, padding in zip(counts, tile, paddings, strict=True)]
    return Case(op, tensor(dtype, whole), out=[dtype] * math.prod(counts), num_splits=counts, paddings=paddings)
