"""Random uses of TensorFlow's ops, made from their signatures, as one-line MLIR functions."""

import random
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Shape = tuple[int, ...] | None

TABLE = Path(__file__).resolve().parents[2] / "crates/dialect-tf/src/table/generated.rs"
# Element types by DataType number, the most useful first.
ELEMENTS = {
    **{1: "f32", 3: "i32", 9: "i64", 10: "i1", 8: "complex<f32>", 2: "f64", 4: "ui8", 6: "i8", 5: "i16"},
    **{7: "!tf_type.string", 20: "!tf_type.resource", 21: "!tf_type.variant", 22: "ui32", 23: "ui64"},
    **{11: "!tf_type.qint8", 12: "!tf_type.quint8", 13: "!tf_type.qint32", 14: "bf16", 19: "f16"},
    **{17: "ui16", 18: "complex<f64>", 15: "!tf_type.qint16", 16: "!tf_type.quint16"},
}
REFS = {"f32": "f32ref", "i32": "int32ref", "i64": "int64ref", "!tf_type.string": "stringref"}
SIZES = [1, 2, 2, 3, 4, 4, 6]
TEXTS = {
    "equation": ["ab,bc->ac", "abc,cd->abd", "...ab,...bc->...ac", "ab->ba", "a...b,b->a...", "aa->a", "ab,ab->"],
    "dimension_numbers": [r"\0A\01\01\12\01\00", r"\0A\01\02\12\01\01\1A\01\00\22\01\00", r"\0A\01\01\1A\01\00"],
    "template": ["%s"],
}


@dataclass(frozen=True)
class Operand:
    element: str
    shape: Shape
    values: tuple[int, ...] | None = None

    def type(self) -> str:
        """A handle is a scalar, and `shape` is that of what it holds."""
        if self.element in ("!tf_type.resource", "!tf_type.variant") and self.shape != ():
            return f"tensor<{self.element}<{tensor(self.shape, 'f32')}>>"
        return tensor(self.shape, self.element)


@dataclass(frozen=True)
class Sample:
    op: str
    operands: tuple[Operand, ...]
    attrs: tuple[tuple[str, str], ...]
    results: tuple[str, ...]

    def text(self) -> str:
        """The function, but for `func.func @name`."""
        args, body = [], []
        for index, operand in enumerate(self.operands):
            if operand.values is None:
                args.append(f"%{index}: {operand.type()}")
            else:
                value = f"dense<{literal(operand.values, operand.shape or ())}> : {operand.type()}"
                body.append(f'%{index} = "tf.Const"() {{value = {value}}} : () -> {operand.type()}')
        names = ", ".join(f"%{index}" for index in range(len(self.operands)))
        attrs = ", ".join(f"{key} = {value}" for key, value in self.attrs)
        inputs, results = ", ".join(o.type() for o in self.operands), ", ".join(self.results)
        returned = ", ".join(f"%r#{index}" for index in range(len(self.results)))
        bound = f"%r:{len(self.results)} = " if self.results else ""
        body.append(f'{bound}"tf.{self.op}"({names}) {{{attrs}}} : ({inputs}) -> ({results})')
        end = f"return {returned} : {results}" if self.results else "return"
        return f"({', '.join(args)}) -> ({results}) {{ {' '.join(body)} {end} }}"

    def __str__(self) -> str:
        operands = (o.type()[6:] + (str(list(o.values)) if o.values is not None else "") for o in self.operands)
        return f"{self.op}({', '.join(operands)}) {' '.join(f'{key}={value}' for key, value in self.attrs)}"

    def with_operand(self, index: int, operand: Operand) -> "Sample":
        return replace(self, operands=(*self.operands[:index], operand, *self.operands[index + 1 :]))


def sizes_text(shape: Shape) -> list[str]:
    return ["*"] if shape is None else ["?" if size < 0 else str(size) for size in shape]


def tensor(shape: Shape, element: str) -> str:
    return f"tensor<{'x'.join([*sizes_text(shape), element])}>"


def literal(values: tuple[int, ...], shape: tuple[int, ...]) -> str:
    if not shape:
        return str(values[0])
    step = len(values) // shape[0]
    return f"[{', '.join(literal(values[at : at + step], shape[1:]) for at in range(0, len(values), step))}]"


def stored_attrs() -> dict[str, set[str]]:
    """The attributes that each op of the dialect stores. Its others follow from its types."""
    entries = re.findall(r"^    (\w+) \{\n(.*?)^    \}", TABLE.read_text(), re.M | re.S)
    return {name: set(re.findall(r"attr (\w+):", body)) for name, body in entries}


class Sampler:
    """Makes and varies samples of the op with this `OpDef`."""

    def __init__(self, signature: Any, stored: set[str] | None, seed: int) -> None:
        self.signature, self.stored = signature, stored
        self.random = random.Random(f"{signature.name} {seed}")
        args = [*signature.input_arg, *signature.output_arg]
        self.structural = {name for arg in args for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)}

    def fresh(self) -> Sample:
        """A sample whose operands are all vague, or alike, or unrelated."""
        count, pick = self.random.choice([1, 2, 2]), self.random.choice
        chosen: dict[str, Any] = {}
        for attr in self.signature.attr:
            if attr.name in self.structural and attr.type == "int":
                chosen[attr.name] = max(count, attr.minimum)
            elif attr.name in self.structural:
                allowed = [name for key, name in ELEMENTS.items() if key in (attr.allowed_values.list.type or ELEMENTS)]
                element = ELEMENTS.get(attr.default_value.type) or (allowed or ["f32"])[0]
                chosen[attr.name] = element if attr.type == "type" else [element] * count

        def elements(arg: Any) -> list[str]:
            if arg.type_list_attr:
                return list(chosen[arg.type_list_attr])
            element = chosen.get(arg.type_attr) or ELEMENTS.get(arg.type, "f32")
            return [f"!tf_type.{REFS.get(element, 'f32ref')}" if arg.is_ref else element] * chosen.get(
                arg.number_attr, 1
            )

        inputs, outputs = (
            [elements(arg) for arg in args] for args in (self.signature.input_arg, self.signature.output_arg)
        )
        style, common = pick(["vague", "alike", "unrelated"]), self.shape()
        operands: list[Operand] = []
        for element in (element for group in inputs for element in group):
            shape = common if style == "alike" else None
            operands.append(self.operand(element, operands) if style == "unrelated" else Operand(element, shape))
        held = "<tensor<*xf32>>" if "Dataset" not in self.signature.name and pick([True, False]) else ""
        handles = ("resource", "variant")
        results = [tensor(None, e + held if e.endswith(handles) else e) for group in outputs for e in group]

        attrs = {attr.name: self.attr(attr, count) for attr in self.signature.attr if attr.name not in chosen}
        attrs |= {key: str(value).replace("'", "") for key, value in chosen.items()}
        for key, groups in (("operandSegmentSizes", inputs), ("resultSegmentSizes", outputs)):
            if key in (self.stored or ()):
                attrs[key] = f"array<i32: {', '.join(str(len(group)) for group in groups)}>"
        kept = tuple((key, value) for key, value in attrs.items() if self.stored is None or key in self.stored)
        return Sample(self.signature.name, tuple(operands), kept, tuple(results))

    def mutate(self, sample: Sample) -> Sample:
        """`sample` with another operand or attribute."""
        free = [a for a in self.signature.attr if a.name in dict(sample.attrs) and a.name not in self.structural]
        if free and (not sample.operands or self.random.random() < 0.25):
            attr = self.random.choice(free)
            return replace(
                sample, attrs=tuple((dict(sample.attrs) | {attr.name: self.attr(attr, len(sample.results), 0)}).items())
            )
        if not sample.operands:
            return self.fresh()
        places = range(len(sample.operands))
        vague = [index for index in places if sample.operands[index].shape is None]
        index = self.random.choice(vague if vague and self.random.random() < 0.7 else places)
        return sample.with_operand(index, self.operand(sample.operands[index].element, list(sample.operands)))

    def blur(self, sample: Sample) -> Sample:
        """`sample` with less known about some operands, or without an attribute that has a default."""
        optional = {a.name for a in self.signature.attr if a.HasField("default_value")} - self.structural
        if self.stored and (keys := sorted(optional & self.stored)) and self.random.random() < 0.2:
            dropped = self.random.choice(keys)
            return replace(sample, attrs=tuple(pair for pair in sample.attrs if pair[0] != dropped))
        for index in self.random.choices(
            range(len(sample.operands)), k=self.random.choice([1, 1, 2, 3]) * bool(sample.operands)
        ):
            old = sample.operands[index]
            partly = old.shape and tuple(self.random.choice([size, -1]) for size in old.shape)
            sample = sample.with_operand(index, Operand(old.element, self.random.choice([partly, partly, None])))
        return sample

    def shape(self) -> tuple[int, ...]:
        return tuple(self.random.choices(SIZES, k=self.random.choice([0, 0, 1, 1, 2, 2, 3, 4, 4, 5])))

    def operand(self, element: str, others: list[Operand]) -> Operand:
        pick = self.random.choice
        known = [other.shape for other in others if other.shape] or [self.shape()]
        like = pick(known)
        if element in ("i32", "i64") and self.random.random() < 0.7:
            shape = pick([(), (), (len(like),), (len(like),), (pick([1, 2, 3, 4]),), (len(like), 2), (2, 2)])
            shape = tuple(max(size, 1) for size in shape)
            count = shape[0] * (shape[1] if shape[1:] else 1) if shape else 1
            pools = [[0, 1], [1, 2], SIZES, [-1, 0, 1, 2]]
            options = [tuple(self.random.choices(pick(pools), k=count)), tuple(self.random.sample(range(count), count))]
            return Operand(element, shape, pick([options[0], *options, like if len(like) == count else options[0]]))
        changed = tuple(pick([size, size, pick(SIZES)]) for size in like)
        return Operand(
            element, pick([self.shape(), self.shape(), (), like, like, changed, like[-1:], like[:1], like[:-1]])
        )

    def attr(self, attr: Any, count: int, keeps_default: float = 0.8) -> str:
        pick, default = self.random.choice, attr.default_value
        is_default = attr.HasField("default_value") and self.random.random() < keeps_default
        shape = f"#tf_type.shape<{'x'.join(sizes_text(pick([self.shape(), (-1, 3), None])))}>"
        match attr.type:
            case "int":
                return str(
                    default.i
                    if is_default
                    else max(pick([-1, 0, 1, 1, 2, 2, 3]), attr.minimum if attr.has_minimum else -1)
                )
            case "bool":
                return str(default.b if is_default else pick([True, False])).lower()
            case "float":
                return f"{default.f if abs(default.f) < 1e30 else 1:e} : f32"
            case "string":
                allowed = [text.decode() for text in attr.allowed_values.list.s if b"VECT" not in text]
                text = default.s.decode()
                return f'"{text if is_default else pick(allowed or TEXTS.get(attr.name) or [text])}"'
            case "type":
                return ELEMENTS.get(default.type, "f32")
            case "shape":
                return shape
            case "list(shape)":
                return f"[{', '.join([shape] * count)}]"
            case "list(type)":
                return f"[{', '.join(['f32'] * count)}]"
            case "list(int)" if is_default:
                return str(list(default.list.i))
            case "list(int)" if re.search("strides|ksize|dilations|rates", attr.name):
                return str(
                    [1, *self.random.choices([1, 2], k=3 if re.search("3D|Volume", self.signature.name) else 2), 1]
                )
            case "list(int)":
                return str(self.random.choices([0, 1, 2, 2], k=pick([0, 1, 2, 2, 3])))
            case _:
                return "[]"
