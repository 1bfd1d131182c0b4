#!/usr/bin/env python3
"""Writes TensorFlow's op registry in the notation that `signature/notation.rs` reads.

Usage: op_signatures.py, run by a Python that has TensorFlow.
"""

from typing import Any

import numpy
from output import REGISTRY, write
from tensorflow.core.framework import op_def_pb2, types_pb2
from tensorflow.python.client import pywrap_tf_session as session
from tensorflow.python.framework import test_ops

# The field of an `AttrValue` that holds each kind of attribute.
FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b"}


def main() -> None:
    registry = op_def_pb2.OpList.FromString(session.TF_GetBuffer(session.TF_GetAllOpList()))
    # The Python package also registers the ops of its own tests, such as `A` and `B`.
    modules = {name.rstrip("_"): getattr(item, "__module__", "") for name, item in vars(test_ops).items()}
    ops = [op for op in registry.op if modules.get(op.name.replace(">", "_")) != test_ops.__name__]
    entries = [f'    "{declaration(op)}",\n' for op in sorted(ops, key=lambda op: op.name)]
    start = f"pub(super) static DECLARATIONS: [&str; {len(ops)}] = [\n"
    write(REGISTRY, "TensorFlow's op registry", [start, *entries, "];\n"])


def declaration(op: Any) -> str:
    inputs, outputs = (", ".join(map(arg, args)) for args in (op.input_arg, op.output_arg))
    head = f"{op.name}({inputs}) -> ({outputs}){' stateful' if op.is_stateful else ''}"
    return "\n        ".join([head, *map(attr, op.attr)])


def arg(arg: Any) -> str:
    if arg.type_list_attr:
        text = f"each {arg.type_list_attr}"
    else:
        text = arg.type_attr or data_type(arg.type)
    if arg.number_attr:
        text = f"{arg.number_attr} * {text}"
    return f"{arg.name}: {'ref ' if arg.is_ref else ''}{text}"


def attr(attr: Any) -> str:
    text = f"{attr.name}: {attr.type}"
    if not attr.HasField("default_value"):
        return text
    kind = attr.type.removeprefix("list(").removesuffix(")")
    field = FIELDS.get(kind, kind)
    if kind == attr.type:
        return f"{text} = {literal(kind, getattr(attr.default_value, field))}"
    items = [literal(kind, item) for item in getattr(attr.default_value.list, field)]
    assert not any(", " in item for item in items)
    return f"{text} = [{', '.join(items)}]"


def literal(kind: str, value: Any) -> str:
    if kind == "string":
        text = value.decode()
        assert not set(text) & set('"\\\r'), text
        return "'" + text.replace("\n", "\\\\n") + "'"
    if kind == "shape":
        return "unknown" if value.unknown_rank else f"<{' '.join(str(dim.size) for dim in value.dim)}>"
    if kind == "tensor":
        assert not value.tensor_content
        parts = [data_type(value.dtype), literal("shape", value.tensor_shape), *map(str, value.int_val)]
        return " ".join(parts)
    if kind == "float":
        return str(numpy.float32(value))
    assert kind != "func"
    return data_type(value) if kind == "type" else str(value).lower()


def data_type(number: int) -> str:
    """`DT_FLOAT`, whose prefix tells it from the name of an attribute."""
    return types_pb2.DataType.Name(number)


main()
