#!/usr/bin/env python3
"""Writes what each `tf` op asks of its operands, results, regions and attributes.

Usage: op_constraints.py TF_REF [CACHE]

`verify/declared.rs` describes the layout.
"""

import re
import sys

from op_rules import UNFIT, Rules, Side, is_list
from reference import Reference
from tables import SOURCE, Pool, Rows, wrap, write

# Each data type's number in TensorFlow, which is its bit in a mask.
DATA_TYPES = {
    1: "f32", 2: "f64", 3: "i32", 4: "ui8", 5: "i16", 6: "i8", 7: "!tf_type.string", 8: "complex<f32>", 9: "i64",
    10: "i1", 11: "!tf_type.qint8", 12: "!tf_type.quint8", 13: "!tf_type.qint32", 14: "bf16", 15: "!tf_type.qint16",
    16: "!tf_type.quint16", 17: "ui16", 18: "complex<f64>", 19: "f16", 20: "!tf_type.resource",
    21: "!tf_type.variant", 22: "ui32", 23: "ui64", 24: "f8E5M2", 25: "f8E4M3FN", 26: "f8E4M3FNUZ",
    27: "f8E4M3B11FNUZ", 28: "f8E5M2FNUZ", 29: "i4", 30: "ui4", 31: "i2", 32: "ui2", 33: "f4E2M1FN",
}  # fmt: skip
REFS = {
    1: "f32ref", 3: "int32ref", 9: "int64ref", 10: "boolref", 7: "stringref", 20: "resourceref", 21: "variantref",
    2: "f64ref", 8: "complex64ref", 4: "uint8ref", 22: "uint32ref", 23: "uint64ref", 11: "qint8ref", 13: "qint32ref",
}  # fmt: skip
OTHER_ELEMENTS, REFERENCES, SCALAR, ANYTHING, LIST = 1, 1 << 60, 1 << 61, 1 << 62, 1 << 63
# The start of tf-ref's words for each kind of attribute. The first match counts.
KINDS = {
    "64-bit signless integer": "I64", "32-bit signless integer": "I32", "32-bit float attribute": "F32",
    "bool": "Bool", "unit": "Unit", "string attribute": "Str", "'NHWC'": "Str", "any type": "Type",
    "TensorFlow shape": "Shape", "flat symbol": "Name", "symbol reference": "Symbol", "constant": "Tensor",
    "i1 dense": "Bools", "64-bit integer array": "I64s", "32-bit integer array": "I32s",
    "32-bit float array": "F32s", "string array": "Strs", "type array": "Types", "tensorflow shape": "Shapes",
    "symbol ref array": "Symbols", "tensorflow symbol ref array": "Symbols", "Array of dictionary": "Dicts",
    "array": "Array",
}  # fmt: skip


class Table:
    def __init__(self) -> None:
        self.ops: list[list[int]] = []
        self.lists, self.choices = Rows(), Pool()
        self.mask_of_rule: dict[str | None, int] = {None: ANYTHING}
        self.masks: dict[int, int] = {}
        self.attrs: dict[str, int] = {}

    def add(self, rules: Rules, properties: list[str]) -> None:
        sides = (rules.operands, rules.results)
        groups = [self.lists.add(self.group(rules, side, i) for i in range(len(side.rules))) for side in sides]
        attrs = self.lists.add(self.attr(rules.attr_rules.get(key), key in rules.required) for key in properties)
        counts = [2 * side.least + side.is_open for side in sides]
        self.ops.append([*groups, attrs, *counts, 2 * len(rules.regions.types) + rules.regions.is_open])

    def group(self, rules: Rules, side: Side, index: int) -> int:
        rule = side.rules[index]
        each = rule and rule.removeprefix("variadic of ")
        if each not in self.mask_of_rule:
            self.mask_of_rule[each] = find_mask(rules, side, index)
        mask = self.mask_of_rule[each] | (LIST if is_list(rule) or (rule is None and side.is_open) else 0)
        return self.masks.setdefault(mask, len(self.masks))

    def attr(self, rule: str | None, is_required: bool) -> int:
        """An attribute without a rule holds the sizes of groups."""
        kind = next(kind for words, kind in KINDS.items() if rule.startswith(words)) if rule else "Sizes"
        least = re.search(r"(?:minimum value is|at least) (-?\d+)", rule or "")
        choices = re.findall(r"(?:whose value is|, or) (\w*)", rule or "") or re.findall(r"'(\w+)'", rule or "")
        bound = f"Some({least[1]})" if least else "None"
        row = f"AttrRule::new(Kind::{kind}, {str(is_required).lower()}, {bound}, {self.choices.add('|'.join(choices))})"
        return self.attrs.setdefault(row, len(self.attrs))

    def source(self) -> list[str]:
        ops = wrap(str(row).replace(" ", "") for row in self.ops)
        attrs = "".join(f"    {row},\n" for row in self.attrs)
        return [
            f"static OPS: [[u16; 6]; {len(self.ops)}] = [\n{ops}];\n",
            self.lists.ragged("LISTS"),
            f"static MASKS: [u64; {len(self.masks)}] = [\n{wrap(map(hex, self.masks))}];\n",
            f"static ATTRS: [AttrRule; {len(self.attrs)}] = [\n{attrs}];\n",
            self.choices.source("CHOICES"),
        ]


def find_mask(rules: Rules, side: Side, index: int) -> int:
    """Tries each type in one place."""

    def accepts(ty: str) -> bool:
        return rules.accepts(side, index, ty)

    numbers = [number for number, element in DATA_TYPES.items() if accepts(f"tensor<{element}>")]
    reference = next((REFS[number] for number in REFS if number in numbers), None)
    mask = sum(1 << number for number in numbers)
    mask |= OTHER_ELEMENTS if accepts(f"tensor<{UNFIT}>") else 0
    mask |= REFERENCES if reference and accepts(f"tensor<!tf_type.{reference}>") else 0
    return mask | (0 if accepts(f"tensor<2x{DATA_TYPES[numbers[0]]}>") else SCALAR)


def main() -> None:
    table = Table()
    with Reference(*sys.argv[1:]) as reference:
        for fact in reference.facts():
            table.add(Rules(fact, reference), reference.properties(fact))
    write(SOURCE / "verify/declared.in", table.source())


main()
