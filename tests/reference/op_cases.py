"""Random ops for folding.py and kernels.py. Some are invalid on purpose."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from random import choice, randint, random, sample, uniform

FLOATS = ["f32", "f32", "f64", "f16", "bf16"]
INTS = ["i32", "i64", "i8", "i16", "ui8", "ui16", "ui32", "ui64"]
COMPLEX = ["complex<f32>", "complex<f64>"]
NUMBERS = FLOATS + INTS + COMPLEX
STRING = "!tf_type.string"
ANY = [*NUMBERS, "i1", STRING]

# TensorFlow has these for complex numbers, and Atoll does not.
NOT_FOR_COMPLEX = ["Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "ClipByValue"]


@dataclasses.dataclass
class Tensor:
    """A constant, or an argument if it has no values."""

    dtype: str
    shape: Sequence[int] | None
    values: list[str] | None = None

    def __str__(self) -> str:
        sizes = ["*"] if self.shape is None else ["?" if size < 0 else str(size) for size in self.shape]
        return f"tensor<{'x'.join([*sizes, self.dtype])}>"

    def literal(self) -> str:
        items = self.values or []
        for size in reversed(self.shape or []) if len(items) > 1 else []:
            items = [f"[{', '.join(items[at : at + size])}]" for at in range(0, len(items), size)]
        return f"dense<{''.join(items)}> : {self}"


class Case:
    """One op. Its results are unranked, and by default one of the first operand's element type."""

    def __init__(self, op: str, *operands: Tensor, out: Sequence[str | Tensor] = (), **attrs: object) -> None:
        self.op, self.operands, self.attrs = op, operands, attrs
        self.results = [Tensor(x, None) if isinstance(x, str) else x for x in out or [operands[0].dtype]]

    def function(self, name: str) -> str:
        named = [(f"%x{index}", x) for index, x in enumerate(self.operands)]
        arguments = ", ".join(f"{value}: {x}" for value, x in named if x.values is None)
        constants = [(value, x) for value, x in named if x.values is not None]
        attrs = ", ".join(f"{key} = {attribute(value)}" for key, value in self.attrs.items())
        results = ", ".join(f"%y{index}" for index in range(len(self.results)))
        inputs, outputs = ", ".join(map(str, self.operands)), ", ".join(map(str, self.results))
        lines = [
            f"func.func @{name}({arguments}) -> ({outputs}) {{",
            *(f'  {value} = "tf.Const"() {{value = {x.literal()}}} : () -> {x}' for value, x in constants),
            f'  {results} = "tf.{self.op}"({", ".join(dict(named))}) {{{attrs}}} : ({inputs}) -> ({outputs})',
            f"  return {results} : {outputs}",
        ]
        return "\n".join(lines) + "\n}\n"


def attribute(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(attribute, value))}]"
    if isinstance(value, tuple):
        return f"#tf_type.shape<{'x'.join('?' if size < 0 else str(size) for size in value)}>"
    if isinstance(value, bytes):
        return '"' + "".join(f"\\{byte:02X}" for byte in value) + '"'
    if isinstance(value, str):
        return value if value.startswith("#") else f'"{value}"'
    return f"{value} : f32" if isinstance(value, float) else str(value).lower()


def element(dtype: str) -> str:
    if dtype in COMPLEX:
        return f"({randint(-8, 8) / 4}, {randint(-8, 8) / 4})"
    if dtype in FLOATS:
        return f"{choice([uniform(-1, 1), uniform(0, 9), uniform(-9, 9), randint(-4, 4) / 2]):.6e}"
    if dtype in INTS:
        bits, is_unsigned = int(dtype.lstrip("ui")), dtype.startswith("u")
        value = randint(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if random() < 0.1 else randint(-6, 6)
        return str(abs(value) if is_unsigned else value)
    return choice(["true", "false"] if dtype == "i1" else ['""', '"a"', '" b c "', '"de"'])


def tensor(dtype: str, shape: Sequence[int]) -> Tensor:
    count = math.prod(shape)
    return Tensor(dtype, shape, [element(dtype) for _ in range(min(count, 1) if random() < 0.15 else count)])


def dims(least: int = 0, most: int = 3) -> list[int]:
    return [0 if random() < 0.03 else randint(1, 4) for _ in range(randint(least, most))]


def is_long() -> bool:
    """Whether to try a tensor that takes several blocks to compute."""
    return random() < 0.08


def ints(values: Sequence[int], shape: Sequence[int] | None = None) -> Tensor:
    return Tensor("i32", [len(values)] if shape is None else shape, [str(value) for value in values])


def scalar(value: int) -> Tensor:
    return ints([value], [])


def indices(shape: Sequence[int], limit: int) -> Tensor:
    values = [randint(-1, limit) if random() < 0.03 else randint(0, max(limit - 1, 0)) for _ in range(math.prod(shape))]
    return ints(values, shape)


def axis(rank: int) -> int:
    return randint(-rank, max(rank - 1, 0))


def narrower(shape: Sequence[int]) -> list[int]:
    return [choice([size, size, 1]) for size in shape[randint(0, len(shape)) :]]


def coin() -> bool:
    return random() < 0.5


GENERATORS: dict[str, Callable[[str], Case]] = {}


def generates(ops: str) -> Callable[[Callable[[str], Case]], None]:
    return lambda generator: GENERATORS.update(dict.fromkeys(ops.split(), generator))


@generates(
    "Abs Neg Sign Square Inv Reciprocal Sqrt Rsqrt Ceil Floor Rint Round Invert Conj Exp Expm1 Log Log1p Sin Cos Tan "
    "Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf Erfc Lgamma Relu Relu6 Elu Selu Sigmoid Softplus Softsign "
    "LeakyRelu OnesLike ZerosLike Snapshot StopGradient PreventGradient PlaceholderWithDefault IdentityN Identity "
    "Softmax LogSoftmax L2Loss BiasAddGrad Diag MatrixDiag Squeeze LogicalNot StringStrip "
    "Digamma Erfinv Ndtri MatrixDiagPart IsFinite IsInf IsNan PopulationCount Where Real Imag Angle ComplexAbs"
)
def unary(op: str) -> Case:
    dtype = {"LogicalNot": "i1", "StringStrip": STRING}.get(op) or choice(FLOATS + ANY)
    # TensorFlow rounds every integer to zero.
    if op in NOT_FOR_COMPLEX or op == "Round":
        dtype = choice(FLOATS)
    if op in ("Real", "Imag", "Angle", "ComplexAbs"):
        return Case(op, tensor(dtype := choice(COMPLEX), dims()), out=[dtype[8:11]])
    out = "i1" if op.startswith("Is") else {"PopulationCount": "ui8", "Where": "i64"}.get(op, dtype)
    return Case(op, tensor(dtype, [2, 300] if is_long() and "Diag" not in op else dims(0, 2)), out=[out])


@generates(
    "Add AddV2 Sub Mul Div RealDiv TruncateDiv FloorDiv Mod TruncateMod FloorMod Pow Maximum Minimum Atan2 Xdivy Xlogy "
    "SquaredDifference DivNoNan MulNoNan Xlog1py BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift LogicalAnd "
    "LogicalOr Less LessEqual Greater GreaterEqual Equal NotEqual"
)
def broadcasting(op: str) -> Case:
    dtype, shape = "i1" if op.startswith("Logical") else choice(ANY), [3, 2, 100] if is_long() else dims()
    compares = op.startswith(("Less", "Greater")) or op.endswith("Equal")
    return Case(op, tensor(dtype, narrower(shape)), tensor(dtype, narrower(shape)), out=["i1" if compares else dtype])


@generates(
    "AddN ReciprocalGrad SqrtGrad RsqrtGrad SigmoidGrad TanhGrad ReluGrad Relu6Grad EluGrad SeluGrad SoftplusGrad "
    "SoftsignGrad LeakyReluGrad ApproximateEqual ClipByValue StringJoin"
)
def matching(op: str) -> Case:
    dtype, shape = STRING if op == "StringJoin" else choice(FLOATS + NUMBERS), dims(0, 2)
    if op in NOT_FOR_COMPLEX:
        dtype = choice(FLOATS + INTS)
    count = {"AddN": randint(1, 11), "ClipByValue": 3}.get(op, 2)
    operands = [tensor(dtype, shape) for _ in range(count)]
    return Case(op, *operands, out=["i1" if op == "ApproximateEqual" else dtype])


@generates("Cast Bitcast")
def cast(op: str) -> Case:
    source = tensor(choice([*NUMBERS, "i1"]), [*dims(0, 1), choice([2, 4])])
    return Case(op, source, out=[choice([*NUMBERS, "i1"])], Truncate=random() < 0.2)


@generates("Select SelectV2")
def select(op: str) -> Case:
    dtype, shape = choice(ANY), dims()
    if op == "Select":
        shapes = [choice([shape, shape[:1], []]), shape, shape]
    else:
        shapes = [narrower(shape) for _ in range(3)]
    return Case(op, *map(tensor, ["i1", dtype, dtype], shapes), out=[dtype])


@generates("Sum Prod Mean Max Min All Any EuclideanNorm")
def reduction(op: str) -> Case:
    if is_long() and op in ("Sum", "Mean", "Max", "Min"):
        return Case(op, tensor("f32", [2, 300, 3]), ints(choice([[1], [0, 1], [0, 2], [1, 2]])))
    shape = dims()
    axes = ints([axis(len(shape)) for _ in range(randint(0, len(shape)))])
    # TensorFlow's norm of integers overflows with their squares.
    dtypes = FLOATS + COMPLEX if op == "EuclideanNorm" else NUMBERS
    return Case(op, tensor("i1" if op[0] == "A" else choice(dtypes), shape), axes, keep_dims=coin())


@generates("ArgMax ArgMin Cumsum Cumprod ExpandDims")
def along_axis(op: str) -> Case:
    x = tensor(choice(ANY), shape := dims(1))
    out = choice(["i32", "i64"]) if op.startswith("Arg") else x.dtype
    return Case(op, x, scalar(axis(len(shape))), out=[out], exclusive=coin(), reverse=coin())


@generates("Reshape Transpose ConjugateTranspose Tile BroadcastTo ReverseV2 Roll Slice Pad PadV2 MirrorPad")
def layout(op: str) -> Case:
    # TensorFlow aborts if it is asked to conjugate strings.
    dtype, shape = choice(NUMBERS if op == "ConjugateTranspose" else ANY), dims(1)
    rank = len(shape)
    margins = ints([randint(0, 2) for _ in range(2 * rank)], [rank, 2])
    others = {
        "Reshape": [ints([choice([size, size, -1]) for size in sample(shape, rank)])],
        "Tile": [ints(dims(rank, rank))],
        "BroadcastTo": [ints(shape)],
        "ReverseV2": [ints([axis(rank) for _ in range(randint(0, 2))])],
        "Roll": [ints([randint(-5, 5), randint(-5, 5)]), ints([axis(rank), axis(rank)])],
        "Slice": [ints([randint(0, 1) for _ in shape]), ints([randint(-1, size) for size in shape])],
        "Pad": [margins],
        "PadV2": [margins, tensor(dtype, [])],
        "MirrorPad": [margins],
    }.get(op, [ints(sample(range(rank), rank))])
    x = tensor(dtype, narrower(shape) if op == "BroadcastTo" else shape)
    return Case(op, x, *others, mode=choice(["REFLECT", "SYMMETRIC"]))


@generates("StridedSlice StridedSliceGrad TensorStridedSliceUpdate")
def strided(op: str) -> Case:
    dtype, shape, count = choice(ANY), dims(1), randint(1, 3)
    bounds = [ints([randint(-4, 4) for _ in range(count)]) for _ in range(2)]
    bounds.append(ints([choice([1, 1, 1, -1, 2, -2]) for _ in range(count)]))
    names = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]
    masks = {name: choice([0, 1, 2, 4, 7] if name in names[:2] else [0, 0, 0, 1, 2]) for name in names}
    if op == "StridedSlice":
        return Case(op, tensor(dtype, shape), *bounds, out=[dtype], **masks)
    whole = ints(shape) if op == "StridedSliceGrad" else tensor(dtype, shape)
    part = tensor(dtype, [shape[0] // 2, *shape[1:]])
    return Case(op, whole, ints([1]), ints([9]), ints([2]), part, out=[dtype])


@generates("ConcatV2 Concat Pack Unpack Split SplitV")
def join(op: str) -> Case:
    dtype, shape = choice(ANY), dims(1)
    at, count = axis(len(shape)), randint(1, 3)
    x = tensor(dtype, shape)
    if op == "Pack":
        return Case(op, *[tensor(dtype, shape) for _ in range(count)], axis=axis(len(shape) + 1))
    if op == "Unpack":
        return Case(op, x, out=[dtype] * shape[at], axis=at)
    if op == "Split":
        return Case(op, scalar(at), x, out=[dtype] * count)
    if op == "SplitV":
        return Case(op, x, ints([1, choice([-1, shape[at] - 1])]), scalar(at), out=[dtype] * 2)
    at %= len(shape)
    parts = [x, *(tensor(dtype, [*shape[:at], randint(0, 3), *shape[at + 1 :]]) for _ in range(count))]
    return Case(op, *([scalar(at), *parts] if op == "Concat" else [*parts, scalar(at)]), out=[dtype])


@generates("Gather GatherV2 DynamicPartition DynamicStitch OneHot ReverseSequence InvertPermutation Fill")
def indexed(op: str) -> Case:
    dtype, shape = choice(ANY), dims(2)
    x, at = tensor(dtype, shape), randint(0, len(shape) - 1)
    batch, rows = randint(0, at), indices(shape[:1], 3)
    return {
        "Gather": Case(op, x, indices(dims(0, 2), shape[0])),
        "GatherV2": Case(op, x, indices(shape[:batch] + dims(0, 1), shape[at]), scalar(at), batch_dims=batch),
        "DynamicPartition": Case(op, x, rows, out=[dtype] * 3),
        "DynamicStitch": Case(op, rows, ints([2, 0, 1]), x, tensor(dtype, [3, *shape[1:]]), out=[dtype]),
        "OneHot": Case(
            op, indices(shape, 3), scalar(2), tensor(dtype, []), tensor(dtype, []), out=[dtype], axis=at - 1
        ),
        "ReverseSequence": Case(op, x, indices(shape[:1], shape[1] + 1), seq_dim=1),
        "InvertPermutation": Case(op, ints(sample(range(randint(4, 5)), 4))),
        "Fill": Case(op, ints(shape), tensor(dtype, []), out=[dtype]),
    }[op]


@generates(
    "GatherNd ScatterNd TensorScatterAdd TensorScatterSub TensorScatterMax TensorScatterMin TensorScatterUpdate "
    "SparseToDense UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin"
)
def scatter(op: str) -> Case:
    # Atoll does not add strings as it scatters them.
    dtype, shape = choice(ANY if op in ("GatherNd", "SparseToDense", "TensorScatterUpdate") else ANY[:-1]), dims(1)
    depth = len(shape) if op == "SparseToDense" else randint(1, len(shape))
    x, points, updates = tensor(dtype, shape), indices([2, depth], min(shape)), tensor(dtype, [2, *shape[depth:]])
    operands = {
        "GatherNd": [x, points],
        "ScatterNd": [points, updates, ints(shape)],
        "SparseToDense": [points, ints(shape), updates, tensor(dtype, [])],
    }.get(op, [x, indices(shape[:depth], 3), scalar(3)] if "Segment" in op else [x, points, updates])
    return Case(op, *operands, out=[dtype])


@generates("ListDiff Unique TopKV2 LowerBound UpperBound Bucketize Range LinSpace")
def search(op: str) -> Case:
    dtype = choice(ANY)
    x, y, ends = tensor(dtype, [6]), tensor(dtype, [3]), [tensor(dtype, []) for _ in range(2)]
    if op == "Range":
        dtype = choice([*FLOATS, "i32", "i64", "ui32"])
        bounds = [choice([0, 1, -3]), choice([5, 2, 0, -4]), choice([1, 2, -1, 0, 0.3])]
        return Case(op, *[Tensor(dtype, [], [f"{b:.1f}" if dtype in FLOATS else f"{b:.0f}"]) for b in bounds])
    return {
        "ListDiff": Case(op, x, y, out=[dtype, "i32"]),
        "Unique": Case(op, x, out=[dtype, "i64"]),
        "TopKV2": Case(op, tensor(dtype, [2, 4]), scalar(randint(0, 4)), out=[dtype, "i32"]),
        "Bucketize": Case(op, x, out=["i32"], boundaries=[-1.0, 0.5, 2.0]),
        "LinSpace": Case(op, *ends, scalar(randint(0, 7))),
    }.get(op, Case(op, ints([-2, 0, 0, 1, 1, 3], [2, 3]), tensor("i32", [2, 4])))


@generates("SpaceToBatchND BatchToSpaceND")
def blocks(op: str) -> Case:
    block = [randint(1, 2) for _ in range(randint(1, 2))]
    x = tensor(choice([*FLOATS, *INTS]), [choice([2, 4]), *(choice([2, 3, 4]) for _ in block), *dims(0, 1)])
    return Case(op, x, ints(block), ints([randint(0, 2) for _ in block * 2], [len(block), 2]))


@generates("MirrorPadGrad")
def mirrored(op: str) -> Case:
    shape = [randint(3, 6) for _ in range(randint(1, 2))]
    margins = ints([randint(0, 2) for _ in shape * 2], [len(shape), 2])
    return Case(op, tensor(choice(NUMBERS), shape), margins, mode=choice(["REFLECT", "SYMMETRIC"]))


@generates("BroadcastArgs BroadcastGradientArgs")
def shapes(op: str) -> Case:
    shape = dims(0, 4)
    return Case(op, ints(narrower(shape)), ints(narrower(shape)), out=["i32"] * (1 if op == "BroadcastArgs" else 2))


@generates("identities")
def identities(_: str) -> Case:
    """An argument that meets zeros or ones, with types that say more or less."""
    op = choice(["AddV2", "Sub", "Mul", "Div", "RealDiv", "Pow", "AddN", "LogicalAnd"])
    dtype = "i1" if op == "LogicalAnd" else choice(["f32", "i32", "complex<f32>"])
    values = {"i1": ["true", "false"], "f32": ["0.0", "1.0", "-0.0"], "i32": ["0", "1"]}.get(dtype, ["(0.0, 0.0)"])
    known: list[list[int] | None] = [[2, 3], [2, 3], [2, 3], [-1, 3], None]
    x = Tensor(dtype, choice([*known, []]))
    operands = sample([x, Tensor(dtype, choice([[], [2, 3], [3], [1, 1]]), [choice(values)])], 2)
    return Case(op, *operands, out=[Tensor(dtype, choice([x.shape, x.shape, *known]))])
