"""Finds the declared rules of a `tfl` op by mending one refusal of tf-ref after another."""

import re
from dataclasses import dataclass, field

from reference import Fact, Reference

ANY, UNFIT = "tensor<*xf32>", "index"
RANKS = range(8)
# A value that fits, by the start of tf-ref's words for what an attribute must be.
EXAMPLES = {
    "32-bit signless integer": "2 : i32", "64-bit signless integer": "2", "32-bit float array": "[]",
    "32-bit float": "1.0 : f32", "bool attribute whose value is false": "false", "bool": "true",
    "string": '""', "64-bit integer array": "[]", "unit": "unit",
    "any type": "f32", "Tensor type": "tensor<0xf32>", "constant": "dense<1.0> : tensor<f32>",
    "A string attribute representation": '#tfl<const_bytes : "0x">', "mirror_pad": "#tfl<mirror_pad_attr REFLECT>",
    "lstm_kernel_type whose value is mlir::TFL::LSTMKernelType::BASIC": "#tfl<lstm_kernel_type_attr BASIC>",
    "lstm_kernel_type": "#tfl<lstm_kernel_type_attr FULL>",
    "Sparsity": "#tfl.sparsity_parameter<traversal_order = [], block_map = [], dim_metadata = "
    "<format = DENSE, dense_size = 1, segments = [], indices = []>>",
}  # fmt: skip
# Operands, results and attributes that fit where an op's own verifier wants more than its declaration.
BOXES = ["tensor<?x4xf32>", "tensor<?xf32>", "tensor<i32>", "tensor<f32>", "tensor<f32>"]
MENDED: dict[str, tuple[list[str], list[str], dict[str, str]]] = {
    "tfl.basic_lstm": ([], ["tensor<?x?xf32>"] * 4, {}),
    "tfl.non_max_suppression_v4": (BOXES, [], {}),
    "tfl.non_max_suppression_v5": ([*BOXES, "tensor<f32>"], [], {}),
    "tfl.pack": ([], [], {"values_count": "1 : i32"}),
    "tfl.split": (["tensor<i32>", ANY], [], {"num_splits": "1 : i32"}),
    "tfl.split_v": ([ANY, "tensor<?xi32>", "tensor<i32>"], [], {"num_splits": "1 : i32"}),
    "tfl.unpack": ([], [], {"num": "1 : i32"}),
}


@dataclass
class Side:
    """The operands or the results of an op."""

    what: str
    types: list[str] = field(default_factory=list)
    # What each must be, in tf-ref's words.
    rules: list[str] = field(default_factory=list)
    least: int = 0
    is_open: bool = False


class Instance:
    """One op that grows until it fits, and what was learned on the way."""

    def __init__(self, fact: Fact, reference: Reference) -> None:
        self.op, self.reference = fact["op"], reference
        self.operands, self.results, self.regions = Side("operand"), Side("result"), Side("region")
        self.attr_rules = {key: rule for key in fact["attributes"] if (rule := reference.attr_rule(self.op, key))}
        self.required: dict[str, str] = {}
        while self.mend(self.refusal()):
            pass
        for side in (self.operands, self.results):
            self.find_rules(side)
        operands, results, attrs = MENDED.get(self.op, ([], [], {}))
        self.operands.types, self.results.types = operands or self.operands.types, results or self.results.types
        self.required |= attrs
        assert not self.refusal(), self.refusal()

    def text(self) -> str:
        names = [f"%a{i}" for i in range(len(self.operands.types))]
        args = ", ".join(f"{name}: {ty}" for name, ty in zip(names, self.operands.types, strict=True))
        attrs = ", ".join(f"{key} = {value}" for key, value in self.required.items())
        op = f'"{self.op}"({", ".join(names)}) {"({})" * len(self.regions.types)} {{{attrs}}}'
        signature = f"({', '.join(self.operands.types)}) -> ({', '.join(self.results.types)})"
        return f"func.func @main({args}) {{\n{op} : {signature}\nreturn }}"

    def refusal(self) -> str:
        return self.reference.refusal(self.text())

    def mend(self, refusal: str) -> bool:
        """Supplies the attribute or the count that `refusal` asks for, if it asks for one."""
        if found := re.search(r"requires attribute '(\w+)'", refusal):
            rule = self.attr_rules[found[1]]
            case = re.match(r"string.* whose value is (\w+)", rule)
            fitting = (value for words, value in EXAMPLES.items() if rule.startswith(words))
            self.required[found[1]] = f'"{case[1]}"' if case else next(fitting)
            return True
        if found := re.search(
            r"(?:requires|expected) (\d+|one|a single) (?:or more )?(operand|result|region)", refusal
        ):
            side = getattr(self, found[2] + "s")
            count = int(found[1]) if found[1].isdigit() else 1
            grew, side.types = count > len(side.types), [UNFIT] * count
            return grew
        return False

    def find_rules(self, side: Side) -> None:
        """Fills in `side.rules`, and leaves values that fit them."""
        side.least = len(side.types)
        side.types = [UNFIT] * (side.least + 1)
        side.is_open = not re.search(rf"(requires|expected) (\d+|zero|one|a single) {side.what}", self.refusal())
        side.types = [UNFIT] * (side.least + side.is_open)
        side.rules = [""] * len(side.types)
        while found := re.search(rf"{side.what} #(\d+) must be (.*), but got '{UNFIT}'", self.refusal()):
            index, rule = int(found[1]), found[2]
            side.rules[index], side.types[index] = rule, example(rule)
        side.types = [ANY if ty == UNFIT else ty for ty in side.types]

    def refusal_with(self, side: Side, index: int, ty: str) -> str:
        fitting, side.types[index] = side.types[index], ty
        refusal = self.refusal()
        side.types[index] = fitting
        return refusal

    def ranks(self, index: int) -> list[int]:
        """The ranks that an operand may have whatever the others are."""
        element = re.sub(r"^tensor<([*?\d]x)*", "", self.operands.types[index])

        def allows(rank: int) -> bool:
            refusal = self.refusal_with(self.operands, index, f"tensor<{'?x' * rank}{element}")
            return not re.search(rf"operand #?{index} (is|has|must be) .*(\d-?D|rank)", refusal)

        return list(RANKS) if allows(RANKS[0]) and allows(RANKS[-1]) else [rank for rank in RANKS if allows(rank)]

    def checks_elements(self, side: Side, index: int) -> bool:
        """Whether the element types that a rule lists are enforced. Most are left to the runtime."""
        odd = re.sub(r"^(tensor<([*?\d]x)*).*", r"\1f8E5M2>", side.types[index])
        return f"{side.what} #{index} must be" in self.refusal_with(side, index, odd)

    def is_tied(self, side: Side, index: int) -> bool:
        """Whether a value must have the type of element that some of the others have."""
        found = re.fullmatch(r"(tensor<([*?\d]x)*)(f32|i32)>", side.types[index])
        if not found or len(self.operands.types) + len(self.results.types) < 2:
            return False
        refusal = self.refusal_with(side, index, found[1] + {"f32": "f16>", "i32": "i64>"}[found[3]])
        return bool(re.search(r"(same|compatible) (element )?type|element type match|types must be same", refusal))


def example(rule: str) -> str:
    elements = {"any type": "f32", "32-bit float": "f32", "32-bit signless": "i32", "64-bit signless": "i64"}
    elements |= {"1-bit": "i1", "bool": "i1", "resource": "!tf_type.resource", "QI8": "!quant.uniform<i8:f32, 1.0>"}
    element = next((ty for words, ty in elements.items() if words in rule), "f32")
    rank = re.match(r"(\d)D", rule)
    return "none" if rule == "none type" else f"tensor<{'?x' * int(rank[1]) if rank else '*x'}{element}>"
