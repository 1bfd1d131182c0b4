"""Finds the declared rules of an op by mending one refusal of tf-ref after another."""

import re
from dataclasses import dataclass, field

from reference import Fact, Reference

UNFIT = "index"
WORDS = {"zero": 0, "one": 1, "a single": 1}
ELEMENTS = {
    "32-bit float": "f32", "floating-point": "f32", "tf.dtype": "f32", "number": "f32", "any type": "f32",
    "64-bit complex": "complex<f32>", "64-bit float": "f64", "32-bit integer": "i32", "32/64-bit signed": "i32",
    "32-bit signless": "i32", "64-bit integer": "i64", "64-bit signless": "i64", "bool": "i1", "1-bit": "i1",
    "string": "!tf_type.string", "resource": "!tf_type.resource", "variant": "!tf_type.variant",
    "64-bit unsigned": "ui64", "32-bit unsigned": "ui32", "8-bit unsigned": "ui8", "16-bit unsigned": "ui16",
    "32-bit quantized": "!tf_type.qint32", "8-bit quantized integer": "!tf_type.qint8", "bfloat16": "bf16",
    "8-bit quantized unsigned": "!tf_type.quint8", "integer": "i32",
}  # fmt: skip
ATTRS = {
    "flat symbol reference": "@f", "symbol reference": "@f", "64-bit signless integer": "8",
    "32-bit signless integer": "8 : i32", "32-bit float attribute": "1.0 : f32", "bool": "true",
    "64-bit integer array": "[1, 1, 1, 1, 1]", "string array": '["a"]', "type array": "[f32]",
    "tensorflow shape attribute array": "[#tf_type.shape<>]", "TensorFlow shape": "#tf_type.shape<>",
    "any type": "f32", "symbol ref array": "[@f]", "constant": "dense<1.0> : tensor<f32>", "i1 dense": "array<i1>",
    "array": "[]", "'NHWC'": '"NHWC"', "string": '""', "unit": "unit",
}  # fmt: skip


@dataclass
class Side:
    """The operands or the results of an op."""

    what: str
    is_segmented: bool
    types: list[str] = field(default_factory=list)
    least: int = 0
    is_open: bool = False
    # What each group must be, in tf-ref's words, or `None` if it may be anything.
    rules: list[str | None] = field(default_factory=list)


class Rules:
    """An instance of one op that grows until it fits, and what was learned on the way."""

    def __init__(self, fact: Fact, reference: Reference) -> None:
        self.op, self.reference = fact["op"], reference
        self.operands = Side("operand", "AttrSizedOperandSegments" in fact["traits"])
        self.results = Side("result", "AttrSizedResultSegments" in fact["traits"])
        self.regions = Side("region", False)
        stored = [key for key in fact["attributes"] if not key.endswith("SegmentSizes")]
        self.attr_rules = {key: rule for key in stored if (rule := reference.attr_rule(self.op, key))}
        self.required: dict[str, str] = {}
        while self.mend(self.refusal()):
            pass
        for side in (self.operands, self.results):
            self.find_groups(side)
        if not self.regions.types:
            self.regions.types = [UNFIT]
            self.regions.is_open = "requires zero regions" not in self.refusal()
            self.regions.types = []

    def refusal(self) -> str:
        return self.reference.refusal(self.text())

    def text(self) -> str:
        attrs = [f"{key} = {value}" for key, value in self.required.items()]
        for side in (self.operands, self.results):
            if side.is_segmented:
                attrs.append(f"{side.what}SegmentSizes = array<i32: {', '.join('1' * max(len(side.types), 1))}>")
        names = [f"%a{i}" for i in range(len(self.operands.types))]
        args = ", ".join(f"{name}: {ty}" for name, ty in zip(names, self.operands.types, strict=True))
        regions = ", ".join(['{"tf.Yield"() : () -> ()}'] * len(self.regions.types))
        op = f'"{self.op}"({", ".join(names)}) <{{{", ".join(attrs)}}}>'.removesuffix("<{}>")
        op += f" ({regions})" if regions else ""
        op += f" : ({', '.join(self.operands.types)}) -> ({', '.join(self.results.types)})"
        body = f'"tf.IfRegion"(%c) ({{ {op} }}, {{ {op} }}) {{is_stateless = true}} : (tensor<i1>) -> ()'
        args = ", ".join(filter(None, [args, "%c: tensor<i1>"]))
        return f"func.func @f({args}) {{ {body if self.op == 'tf.Yield' else op} return }}"

    def accepts(self, side: Side, group: int, ty: str) -> bool:
        """Whether the rule of one group allows the type `ty`."""
        fitting, side.types[group] = side.types[group], ty
        refusal = self.refusal()
        side.types[group] = fitting
        return f"{side.what} #{group} must be" not in refusal

    def mend(self, refusal: str) -> bool:
        """Supplies the attribute or the count that `refusal` asks for, if it asks for one."""
        if found := re.search(r"requires attribute '(\w+)'", refusal):
            self.required[found[1]] = attr_example(self.attr_rules[found[1]])
            return True
        if found := re.search(r"size mismatch in attribute conversion: \d+ vs (\d+)", refusal):
            side = next(s for s in (self.operands, self.results) if s.is_segmented and not s.types)
            side.types = [UNFIT] * int(found[1])
            return True
        if found := re.search(
            r"(?:requires|expected) (\d+|one|a single) (?:or more )?(operand|result|region)", refusal
        ):
            side = getattr(self, found[2] + "s")
            count = WORDS.get(found[1]) or int(found[1])
            grew, side.types = count > len(side.types), [UNFIT] * count
            return grew
        return False

    def find_groups(self, side: Side) -> None:
        """Fills in `side.rules`, and leaves one fitting value in each group."""
        fixed = len(side.types)
        if not side.is_segmented:
            side.types = [UNFIT] * (fixed + 1)
            side.is_open = not re.search(rf"(requires|expected) (\d+|zero|one|a single) {side.what}", self.refusal())
        # Lists share the spare values equally, so none is checked until there is one for each.
        for lists in range(1, 13) if side.is_open else [0]:
            side.types, side.rules = [UNFIT] * (fixed + lists), [None] * (fixed + lists)
            while found := re.search(rf"{side.what} #(\d+) must be (.*), but got '{UNFIT}'", self.refusal()):
                side.rules[int(found[1])], side.types[int(found[1])] = found[2], type_example(found[2])
            if not side.is_open or any(is_list(rule) for rule in side.rules):
                break
        else:
            side.types, side.rules = side.types[: fixed + 1], side.rules[: fixed + 1]
        side.is_open |= side.is_segmented
        side.least = sum(not is_list(rule) for rule in side.rules) if side.is_segmented else fixed


def is_list(rule: str | None) -> bool:
    return rule is not None and rule.startswith("variadic")


def type_example(rule: str) -> str:
    rank = re.search(r"(\d)D", rule)
    element = next(ty for words, ty in ELEMENTS.items() if words in rule)
    return f"tensor<{'1x' * int(rank[1]) if rank else ''}{element}>"


def attr_example(rule: str) -> str:
    if found := re.search(r"whose value is (\w+)", rule):
        return f'"{found[1]}"'
    return next(value for words, value in ATTRS.items() if words in rule)
