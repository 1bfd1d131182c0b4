#!/usr/bin/env python3
"""Writes the table of `tfl` ops from what tf-ref says of each, what it refuses, and what it exports.

Usage: lite_table.py TF_REF [CACHE], with a Python that has TensorFlow.

`table/row.rs` describes an entry. CACHE is a file that keeps tf-ref's refusals for the next run.
"""

import re
import sys

import lite_schema
from lite_rules import RANKS, Instance, Side
from lite_schema import cases, constant
from lite_versions import export, versions
from output import LITE_TABLE, write
from reference import Fact, Reference

# They have regions of their own, so ops/ defines them.
BY_HAND = {"tfl.control_node", "tfl.custom_tf", "tfl.if", "tfl.poly_call", "tfl.while", "tfl.yield"}
# The runtime has these builtins and TensorFlow's dialect does not. Each gets the options that its name suggests.
RUNTIME_ONLY = {
    "BIDIRECTIONAL_SEQUENCE_RNN": "BidirectionalSequenceRNNOptions", "CONCAT_EMBEDDINGS": "ConcatEmbeddingsOptions",
    "EMBEDDING_LOOKUP_SPARSE": "EmbeddingLookupSparseOptions", "HASHTABLE_LOOKUP": "", "L2_POOL_2D": "Pool2DOptions",
    "LSH_PROJECTION": "LSHProjectionOptions", "REDUCE_WINDOW": "ReduceWindowOptions", "RNN": "RNNOptions",
    "SKIP_GRAM": "SkipGramOptions",
}  # fmt: skip
STRUCTURE = {"ConstantLike": "CONSTANT", "IsCommutative": "COMMUTATIVE"}
SHAPES = {
    "ResultsBroadcastableShape": "Broadcast", "SameOperandsAndResultShape": "Same", "SameOperandsAndResultType": "Same",
    "TF::SameOperandsAndResultTypeResolveRef": "Same",
}  # fmt: skip
ELEMENTS = {
    "1-bit signless integer": ["I1"], "32-bit float": ["F32"], "32-bit signless integer": ["I32"],
    "64-bit signless integer": ["I64"], "32/64-bit signless integer": ["I32", "I64"],
}  # fmt: skip
# The start of tf-ref's words for each kind of attribute. The first match counts.
KINDS = {
    "32-bit signless integer attribute whose value is positive": "I32(1, MAX)",
    "32-bit signless integer attribute whose value is non-negative": "I32(0, MAX)",
    "32-bit signless integer attribute whose minimum value is 2 whose maximum value is 16": "I32(2, 16)",
    "32-bit signless integer": "I32(MIN, MAX)", "64-bit signless integer": "I64", "64-bit integer array": "I64s",
    "32-bit float array": "F32s", "32-bit float": "F32", "bool": "Bool", "unit": "Unit", "string attribute": "Str",
    "any type": "AnyType", "Tensor type": "AnyType", "constant": "Elements", "A string attribute repr": "ConstBytes",
    "lstm_kernel_type": "KernelType", "mirror_pad": "MirrorMode", "Sparsity": "Sparsity", "Flatbuffer ext": "External",
}  # fmt: skip


def main() -> None:
    with Reference(*sys.argv[1:]) as reference:
        facts = [fact for fact in reference.facts("tfl") if fact["op"] not in BY_HAND]
        entries = {fact["op"].removeprefix("tfl."): entry(fact, reference) for fact in facts}
    entries |= {code.lower(): runtime_entry(code, options) for code, options in RUNTIME_ONLY.items()}
    rows = [f'    {camel(name)} "{name}" {{\n{entries[name]}    }}\n' for name in sorted(entries)]
    write(LITE_TABLE, "tf-ref's answers", ["table! {\n", *rows, "}\n"])


def entry(fact: Fact, reference: Reference) -> str:
    op = Instance(fact, reference)
    printed = reference.run(op.text().encode())[1].decode().splitlines()[2].strip()
    names = re.findall(r"%([a-z]\w*)", printed.partition(" = ")[0]) if op.results.types else []
    traits = [STRUCTURE[trait] for trait in fact["traits"] if trait in STRUCTURE]
    traits += ["CUSTOM_SYNTAX"] * (f'"{op.op}"' not in printed)
    return lines(
        [attr(key, rule, key in op.required) for key, rule in sorted(op.attr_rules.items())],
        operands=groups(op, op.operands),
        results=groups(op, op.results),
        result_names=listed([f'"{name}"' for name in names]),
        regions=str(len(op.regions.types) or ""),
        traits=f"traits({listed([f'Traits::{trait}' for trait in traits])})" if traits else "",
        shapes=next((SHAPES[trait] for trait in fact["traits"] if trait in SHAPES), ""),
        has_effects="true" if fact["effects"] else "",
        **stored_form(op),
    )


def runtime_entry(code: str, options: str) -> str:
    fields = lite_schema.fields(options) if options else []
    enums = {"padding": "PADDING", "fused_activation_function": "ACTIVATION_FUNCTION_TYPE"}
    kinds = {"Number(Bool)": "Bool", "Vector(I32)": "I64s"}
    kinds |= dict.fromkeys(["Number(I8)", "Number(I32)"], "I32(MIN, MAX)")
    rules = {f.name: f"OneOf(&schema::{enums[f.name]})" if f.name in enums else kinds[f.kind] for f in fields}
    return lines(
        [f'"{key}": required({rules[key]})' for key in sorted(rules)],
        operands="&[OPTIONAL.list()]",
        results="&[TENSOR.list()]",
        has_effects="true" if "RNN" in code else "",
        code=f"Some({cases('BuiltinOperator').index(code)})",
        options=f"Some(&schema::{constant(options)})" if options else "",
    )


def lines(attrs: list[str], **fields: str) -> str:
    rows = [*attrs, *(f"{name} = {value}" for name, value in fields.items() if value)]
    return "".join(f"        {row};\n" for row in rows)


def attr(key: str, rule: str, is_required: bool) -> str:
    if rule.startswith("string attribute whose value is"):
        names = re.findall(r"(?:is|or) (\w+)", rule)
        kind = f"OneOf(&schema::{constant(next(enum for enum in lite_schema.ENUMS if cases(enum) == names))})"
    else:
        kind = next(kind for words, kind in KINDS.items() if rule.startswith(words))
    return f'"{key}": {"required" if is_required else "optional"}({kind})'


def groups(op: Instance, side: Side) -> str:
    found = []
    for index, rule in enumerate(side.rules):
        text = "OPTIONAL" if "none type" in rule else "STATE" if rule == "stateful tensor" else "TENSOR"
        text += ".tied()" * op.is_tied(side, index)
        if rule.startswith("variadic"):
            found.append(text + ".list()")
            continue
        elements = re.sub(r"^.*tensor of | values$", "", rule).split(" or ")
        if all(element in ELEMENTS for element in elements) and op.checks_elements(side, index):
            text += f".of({listed([f'Type::{name}' for element in elements for name in ELEMENTS[element]])})"
        if side is op.operands and (ranks := op.ranks(index)) != list(RANKS):
            assert ranks == list(range(ranks[0], ranks[-1] + 1)), (op.op, ranks)
            text += f".ranks({ranks[0]}, {'u8::MAX' if ranks[-1] == RANKS[-1] else ranks[-1]})"
        found.append(text)
    return listed(found)


def stored_form(op: Instance) -> dict[str, str]:
    """The op's builtin code, the table of its options, and what raises its version."""
    model = export(op)
    if not model or not model.subgraphs[0].operators:
        return {}
    code, options = model.operatorCodes[0], model.subgraphs[0].operators[0]
    options = options.builtinOptions or options.builtinOptions2
    if code.customCode is not None:
        return {}
    return {
        "code": f"Some({code.builtinCode})",
        "options": f"Some(&schema::{constant(type(options).__name__.removesuffix('T'))})" if options else "",
        "versions": listed(versions(op), 3),
    }


def listed(items: list[str], width: int = 6) -> str:
    if len(items) <= width:
        return f"&[{', '.join(items)}]" if items else ""
    starts = range(0, len(items), width)
    rows = "".join(f"            {', '.join(items[start : start + width])},\n" for start in starts)
    return f"&[\n{rows}        ]"


def camel(name: str) -> str:
    return re.sub(r"(?<=\d)d", "D", "".join(word[0].upper() + word[1:] for word in name.split("_")))


if __name__ == "__main__":
    main()
