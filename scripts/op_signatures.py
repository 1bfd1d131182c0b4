#!/usr/bin/env python3
"""Writes TensorFlow's op registry as the tables of `signature`, whose mod.rs gives the layout.

Usage: op_signatures.py, run by a Python that has TensorFlow.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tables import SOURCE, Pool, Rows, write
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session as session
from tensorflow.python.framework import test_ops

OUTPUT: Path = SOURCE / "signature/registry.in"
KINDS = ["string", "int", "float", "bool", "type", "shape", "tensor", "func"]
FIELDS = ["s", "i", "f", "b", "type", "shape", "tensor", "func"]


def main() -> None:
    registry = op_def_pb2.OpList.FromString(session.TF_GetBuffer(session.TF_GetAllOpList()))
    # The Python package also registers the ops of its own tests, such as `A` and `B`.
    modules = {name.rstrip("_"): getattr(item, "__module__", "") for name, item in vars(test_ops).items()}
    real = [op for op in registry.op if modules.get(op.name.replace(">", "_")) != test_ops.__name__]
    text, lists, args, attrs = Pool(), Rows(), Rows(), Rows()

    def arg_row(arg: Any) -> int:
        names = (arg.name, arg.type_attr, arg.number_attr, arg.type_list_attr)
        return args.add([*map(text.add, names), arg.type, int(arg.is_ref)])

    def attr_row(attr: Any) -> int:
        kind = KINDS.index(attr.type.removeprefix("list(").removesuffix(")"))
        is_list, has_default = attr.type.startswith("list("), attr.HasField("default_value")
        field = FIELDS[kind]
        if not has_default:
            default = ""
        elif is_list:
            default = "".join(encode(field, item) + ";" for item in getattr(attr.default_value.list, field))
        else:
            default = encode(field, getattr(attr.default_value, field))
        allowed = numbers(attr.allowed_values.list.type)
        return attrs.add([*map(text.add, (attr.name, default, allowed)), kind, int(is_list), int(has_default)])

    ops = [
        [
            text.add(op.name),
            lists.add(map(arg_row, op.input_arg)),
            lists.add(map(arg_row, op.output_arg)),
            lists.add(map(attr_row, op.attr)),
            int(op.is_stateful),
        ]
        for op in sorted(real, key=lambda op: op.name)
    ]
    rows = "".join(f"    Signature({op}),\n" for op in ops)
    signatures = f"static SIGNATURES: [Signature; {len(ops)}] = [\n{rows}];\n"
    write(OUTPUT, [signatures, args.fixed("ARGS"), attrs.fixed("ATTRS"), lists.ragged("LISTS"), text.source("TEXT")])


def encode(field: str, value: Any) -> str:
    """One default value, as `AttrSpec::default` reads it."""
    if field == "s":
        assert b";" not in value
        return str(value.decode())
    if field == "shape":
        return "*" if value.unknown_rank else numbers(dim.size for dim in value.dim)
    if field == "tensor":
        assert not value.tensor_content
        return f"{value.dtype}:{encode('shape', value.tensor_shape)}:{numbers(value.int_val)}"
    return str(int(value) if field == "b" else value)


def numbers(values: Iterable[int]) -> str:
    return " ".join(map(str, values))


main()
