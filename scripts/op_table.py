#!/usr/bin/env python3
"""Writes the table of `tf` ops from what tf-ref says of each, and from what it refuses.

Usage: op_table.py TF_REF [CACHE]

`table/mod.rs` describes an entry. CACHE is a file that keeps tf-ref's answers for the next run.
"""

import json
import re
import sys

from op_rules import UNFIT, Rules, Side, is_list
from output import OP_TABLE, write
from reference import Fact, Reference

STRUCTURE = {"IsTerminator": "TERMINATOR", "ConstantLike": "CONSTANT", "IsCommutative": "COMMUTATIVE"}
TRAITS = {
    "AlwaysSpeculatableImplTrait": "SPECULATABLE",
    "AttrSizedOperandSegments": "OPERAND_SEGMENTS",
    "AttrSizedResultSegments": "RESULT_SEGMENTS",
    "CallOpInterface": "CALL",
    "InferTypeOpInterface": "INFERS_TYPES",
    "ResultsBroadcastableShape": "BROADCASTS",
    "SameOperandsAndResultElementType": "SAME_EXACT_ELEMENT_TYPE",
    "SameOperandsAndResultShape": "SAME_SHAPE",
    "TF::CannotDuplicate": "CANNOT_DUPLICATE",
    "TF::CwiseBinary": "CWISE_BINARY",
    "TF::CwiseUnary": "CWISE_UNARY",
    "TF::IsIdempotent": "IDEMPOTENT",
    "TF::IsInvolution": "INVOLUTION",
    "TF::LayoutAgnostic": "LAYOUT_AGNOSTIC",
    "TF::NoConstantFold": "NO_CONSTANT_FOLD",
    "TF::OperandsSameAsResultsTypeOrRef": "OPERANDS_MATCH_RESULT",
    "TF::SameOperandsAndResultElementTypeResolveRef": "SAME_ELEMENT_TYPE",
    "TF::SameOperandsAndResultTypeResolveRef": "SAME_TYPE",
    "TF::UniqueResourceAllocation": "UNIQUE_RESOURCE_ALLOCATION",
}
ACCESSES = {"allocate": "Alloc", "free": "Free", "read": "Read", "write": "Write"}
# Their effects follow the number of their operands, so effects.rs works them out.
COMPUTED = {"tf.DeleteMultiDeviceIterator", "tf.TPUExecuteAndUpdateVariables", "tf.TPUReshardVariables"}

# The names of `table/constraints.rs`, and the element type that each stands for.
ELEMENTS = {
    "BOOL": "i1", "BF16": "bf16", "F16": "f16", "F32": "f32", "F64": "f64",
    "I2": "i2", "I4": "i4", "I8": "i8", "I16": "i16", "I32": "i32", "I64": "i64",
    "U2": "ui2", "U4": "ui4", "U8": "ui8", "U16": "ui16", "U32": "ui32", "U64": "ui64",
    "C64": "complex<f32>", "C128": "complex<f64>",
    "QI8": "!tf_type.qint8", "QI16": "!tf_type.qint16", "QI32": "!tf_type.qint32",
    "QU8": "!tf_type.quint8", "QU16": "!tf_type.quint16",
    "F8E5M2": "f8E5M2", "F8E4M3FN": "f8E4M3FN", "F8E4M3FNUZ": "f8E4M3FNUZ", "F8E4M3B11FNUZ": "f8E4M3B11FNUZ",
    "F8E5M2FNUZ": "f8E5M2FNUZ", "F4E2M1FN": "f4E2M1FN",
    "STRING": "!tf_type.string", "RESOURCE": "!tf_type.resource", "VARIANT": "!tf_type.variant",
}  # fmt: skip
NEWEST = ["I2", "U2", "F4E2M1FN", "F8E4M3FNUZ", "F8E4M3B11FNUZ", "F8E5M2FNUZ"]
# Its sets of those, largest first.
SETS = {
    "ALL_ELEMENTS": list(ELEMENTS),
    "DATA_TYPES": [name for name in ELEMENTS if name not in NEWEST],
    "QUANTIZED": ["QI8", "QI16", "QI32", "QU8", "QU16"],
    "FLOATS": ["BF16", "F16", "F32", "F64"],
    "SIGNED": ["I8", "I16", "I32", "I64"],
    "UNSIGNED": ["U8", "U16", "U32", "U64"],
    "FLOAT8S": ["F8E5M2", "F8E4M3FN"],
    "COMPLEX": ["C64", "C128"],
}
REFS = {
    "F32": "f32ref", "I32": "int32ref", "I64": "int64ref", "BOOL": "boolref", "STRING": "stringref",
    "RESOURCE": "resourceref", "VARIANT": "variantref", "F64": "f64ref", "C64": "complex64ref", "U8": "uint8ref",
    "U32": "uint32ref", "U64": "uint64ref", "QI8": "qint8ref", "QI32": "qint32ref",
}  # fmt: skip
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

# What each of tf-ref's descriptions of a type allows. Finding that out takes 36 questions.
known_types: dict[str | None, list[str]] = {None: ["ANYTHING"]}


def main() -> None:
    with Reference(*sys.argv[1:]) as reference:
        entries = [entry(fact, reference) for fact in reference.facts()]
    write(OP_TABLE, "tf-ref's answers", ["table! {\n", *entries, "}\n"])


def entry(fact: Fact, reference: Reference) -> str:
    rules, keys = Rules(fact, reference), reference.properties(fact)
    traits = [TRAITS[trait] for trait in fact["traits"] if trait not in STRUCTURE]
    if fact.get("xla"):
        traits.append("COMPILED_BY_XLA")
    defaults = read_defaults(rules) if keys else {}
    lines = [
        ("operands", groups(rules, rules.operands)),
        ("results", groups(rules, rules.results)),
        ("regions", regions(rules.regions)),
        *(("attr", attr(rules, key, defaults.get(key))) for key in keys),
        ("structure", " | ".join(STRUCTURE[trait] for trait in fact["traits"] if trait in STRUCTURE)),
        ("traits", " | ".join(traits)),
        ("effects", effects(fact)),
    ]
    body = "".join(f"        {label} {text};\n" for label, text in lines if text)
    return f"    {fact['op'].removeprefix('tf.')} {{\n{body}    }}\n"


def groups(rules: Rules, side: Side) -> str:
    """What each operand or result, or each list of them, must be."""
    found = []
    for index, rule in enumerate(side.rules):
        each = rule and rule.removeprefix("variadic of ")
        if each not in known_types:
            known_types[each] = allowed_types(rules, side, index)
        is_many = is_list(rule) or (rule is None and side.is_open)
        found.append((["LIST"] if is_many else []) + known_types[each])
    singles = sum("LIST" not in group for group in found)
    assert (side.least, side.is_open) == (singles, singles < len(found)), f"{rules.op} has other counts than its groups"
    return ", ".join(" | ".join(group) for group in found)


def allowed_types(rules: Rules, side: Side, index: int) -> list[str]:
    """Tries each type in one place."""

    def accepts(ty: str) -> bool:
        return rules.accepts(side, index, ty)

    names = [name for name, element in ELEMENTS.items() if accepts(f"tensor<{element}>")]
    flags = []
    if accepts(f"tensor<{UNFIT}>"):
        flags.append("OTHER_ELEMENTS")
    reference = next((REFS[name] for name in REFS if name in names), None)
    if not reference or not accepts(f"tensor<!tf_type.{reference}>"):
        flags.append("NO_REFS")
    if not accepts(f"tensor<2x{ELEMENTS[names[0]]}>"):
        flags.append("SCALAR")
    sets = []
    for name, members in SETS.items():
        if set(members) <= set(names):
            sets.append(name)
            names = [name for name in names if name not in members]
    return sets + names + flags


def regions(side: Side) -> str:
    if side.is_open:
        return f"at_least({len(side.types)})"
    return f"exactly({len(side.types)})" if side.types else ""


def attr(rules: Rules, key: str, default: str | None) -> str:
    """An attribute without a rule holds the sizes of groups."""
    rule = rules.attr_rules.get(key, "")
    text = next(kind for words, kind in KINDS.items() if rule.startswith(words)) if rule else "Sizes"
    if key in rules.required:
        text += ".required()"
    if least := re.search(r"(?:minimum value is|at least) (-?\d+)", rule):
        text += f".at_least({least[1]})"
    if choices := re.findall(r"(?:whose value is|, or) (\w*)", rule) or re.findall(r"'(\w+)'", rule):
        text += f".one_of(&{json.dumps(choices)})"
    if default:
        text += f".or({'Flag' if default in ('true', 'false') else 'Text'}({default}))"
    return f"{key}: {text}"


def read_defaults(rules: Rules) -> dict[str, str]:
    """The attributes that reading fills in. The error for a missing terminator shows the op as it was read."""
    text = rules.text().replace("return }", "}").replace(".resource>", ".resource<tensor<f32>>>")
    shown = re.search(r"no terminator.*?<\{(.*?)\}>", rules.reference.refusal(text))
    pairs = re.findall(r'(\w+) = ("[^"]*"|true|false|-?\d+ : i64)', shown[1] if shown else "")
    return {key: value for key, value in pairs if key not in rules.required}


def effects(fact: Fact) -> str:
    if fact["effects"] == "unknown":
        return "UNKNOWN"
    if not fact["effects"]:
        return "NONE"
    listed = [] if fact["op"] in COMPUTED else fact["effects"]
    return f"LISTED [{', '.join(map(effect, listed))}]"


def effect(text: str) -> str:
    """`read TensorArray operand 0` becomes `Read TENSOR_ARRAY Operand 0`."""
    access, resource, *target = text.split()
    constant = re.sub(r"(?<=[A-Za-z])(?=[A-Z][a-z])", "_", resource).upper().lstrip("_")
    return f"{ACCESSES[access]} {constant} {' '.join(target).capitalize() or 'Any'}"


main()
