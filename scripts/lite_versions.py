"""Finds what raises the version of a `tfl` op, by exporting variants of it with tf-ref."""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

from lite_rules import Instance
from lite_schema import schema

# Each type that a file stores, with the elements that are stored so. The first that tf-ref takes counts.
QUANTIZED = {name: f"!quant.uniform<{name}:f32, 0.5>" for name in ("i4", "i8", "i16", "i32", "i64")}
QUANTIZED["ui8"] = "!quant.uniform<u8:f32, 0.5>"
PLAIN = ["f16", "bf16", "f64", "i1", "i4", "i8", "ui8", "i16", "ui16", "i32", "ui32", "i64", "!tf_type.string"]
PER_AXIS = "!quant.uniform<i8:f32:0, {0.5, 0.25}>"
# The ops whose operand and result have a type each.
CONVERSIONS = {"tfl.cast", "tfl.dequantize", "tfl.quantize"}

# Conditions as `table/row.rs` spells them, and ops that meet just those.
Variant = tuple[list[str], list[Instance]]


def versions(op: Instance) -> list[str]:
    """A row for each variant whose version is above that of the simpler ones."""
    rows: list[tuple[list[str], int]] = [([], 1)]
    for conditions, candidates in variants(plainest(op)):
        models = (model for candidate in candidates if (model := export(candidate)))
        version = next((model.operatorCodes[0].version for model in models), 1)
        if version > max(known for needed, known in rows if set(needed) <= set(conditions)):
            rows.append((conditions, version))
    return [f"({version}, &[{', '.join(conditions)}])" for conditions, version in rows[1:]]


def export(op: Instance) -> Any:
    status, content, _ = op.reference.run(op.text().encode(), "--mlir-to-tflite-flatbuffer")
    return schema.ModelT.InitFromPackedBuf(content, 0) if status == "0" else None


def plainest(op: Instance) -> Instance:
    """`op` with no option set, no operand that it can do without, indices of 32 bits, and of rank 4."""
    for key, value in op.required.items():
        plain = {"true": "false", "2 : i32": f"{least(op, key)} : i32"}.get(value, value)
        op = if_valid(with_attr(op, key, plain), op)
    for index, ty in enumerate(op.operands.types):
        if ty.endswith("i64>"):
            op = if_valid(with_elements(op, [index], "i32"), op)
    match op.op:
        case "tfl.transpose_conv":
            op = with_operand(op, 3, "none")
        case "tfl.conv_2d":
            # Unless its filter is known to take all channels, it counts as grouped.
            return with_operand(with_operand(op, 0, "tensor<?x?x?x2xf32>"), 1, "tensor<2x2x2x2xf32>")
        case "tfl.dequantize":
            op = with_elements(op, [0], QUANTIZED["ui8"])
        case "tfl.where":
            op = with_elements(op, [0], "i1")
    return if_valid(with_rank(op, 4), op)


def least(op: Instance, key: str) -> int:
    """The value of an integer attribute that asks for nothing."""
    return 0 if key.endswith("_mask") or key not in op.required else 1


def variants(op: Instance) -> Iterator[Variant]:
    floats = [index for index, ty in enumerate(op.operands.types) if ty.endswith("f32>")]
    weights = 2 if "lstm" in op.op else 1
    has_weights = re.search("conv|connected|matmul|lstm|rnn|svdf|embedding", op.op) is not None
    # A transposed convolution has its weights before its input.
    subject = 2 if op.op == "tfl.transpose_conv" else next(iter(floats), 0)
    yield [], [op]
    for key, rule in op.attr_rules.items():
        if rule.startswith("bool"):
            yield [f'Above("{key}", 0)'], [with_attr(op, key, "true")]
        elif rule.startswith("32-bit signless integer"):
            yield [f'Above("{key}", {least(op, key)})'], [with_attr(op, key, f"{least(op, key) + 1} : i32")]
    yield ["HighRank"], [with_rank(op, 5)]
    if "none" in op.operands.types:
        index = op.operands.types.index("none")
        yield [f"Given({index})"], [with_operand(op, index, "tensor<*xf32>")]
    for name in PLAIN if op.operands.types else []:
        elements = [QUANTIZED[name], name] if name in QUANTIZED and name != "i64" else [name]
        condition = f'Input({subject}, "{name}")'
        if op.op in CONVERSIONS:
            yield [condition], [with_elements(op, [0], it) for it in elements]
            yield [f'Output("{name}")'], [with_elements(op, [], it, in_results=True) for it in elements]
            continue
        whole = [with_elements(op, floats or [0], it, in_results=True) for it in elements]
        if has_weights and name in ("i8", "i16"):
            biases = [index for index in floats if index not in (subject, weights)]
            mixed = with_elements(whole[0], [weights], QUANTIZED["i8"])
            whole[:0] = [with_elements(mixed, biases, QUANTIZED["i32" if name == "i8" else "i64"]), mixed]
            yield [condition], whole
            yield [condition, f'Input({weights}, "i4")'], [with_elements(whole[0], [weights], QUANTIZED["i4"])]
        else:
            yield [condition], whole
    if has_weights and weights < len(op.operands.types):
        hybrid = [f'Input({subject}, "f32")'] * (subject != weights) + [f'Input({weights}, "i8")']
        yield hybrid, [with_elements(op, [weights], QUANTIZED["i8"])]
        yield [*hybrid, f"PerAxis({weights})"], [with_operand(op, weights, ty) for ty in per_axis_weights()]


def per_axis_weights() -> list[str]:
    return [f"tensor<{shape}x{PER_AXIS}>" for shape in ("2x2x2x2", "2x2")]


def if_valid(op: Instance, otherwise: Instance) -> Instance:
    return op if export(op) else otherwise


def with_attr(op: Instance, key: str, value: str) -> Instance:
    op = copy(op)
    op.required = op.required | {key: value}
    return op


def with_operand(op: Instance, index: int, ty: str) -> Instance:
    op = copy(op)
    op.operands = replace(op.operands, types=[ty if i == index else old for i, old in enumerate(op.operands.types)])
    return op


def with_rank(op: Instance, rank: int) -> Instance:
    first = next(iter(op.operands.types), "")
    return with_operand(op, 0, re.sub(r"^tensor<([*?]x)+", f"tensor<{'?x' * rank}", first))


def with_elements(op: Instance, operands: list[int], element: str, in_results: bool = False) -> Instance:
    def changed(ty: str) -> str:
        return re.sub(r"^(tensor<([*?\d]x)*).*", lambda found: f"{found[1]}{element}>", ty)

    for index in operands:
        op = with_operand(op, index, changed(op.operands.types[index]))
    if in_results:
        op = copy(op)
        types = [changed(ty) if "f32" in ty else ty for ty in op.results.types]
        op.results = replace(op.results, types=types)
    return op
