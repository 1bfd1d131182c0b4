#!/usr/bin/env python3
"""Writes the tables and enums of a .tflite file, from how TensorFlow's Python module for them behaves.

Usage: lite_schema.py, with a Python that has TensorFlow.

The module is only called: a stand-in for the builder shows each field's slot and default, and a stand-in for the
buffer shows its type.
"""

import importlib.util
import inspect
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from output import LITE_SCHEMA, write

SCALARS = {
    "bool": "Bool", "int8": "I8", "uint8": "U8", "uint16": "U16", "int32": "I32", "uint32": "U32", "int64": "I64",
    "uint64": "U64", "float32": "F32",
}  # fmt: skip
# To Python, an enum is a plain number and a union is any table.
UNIONS = {
    "details": "QuantizationDetails", "array_segments": "SparseIndexVector", "array_indices": "SparseIndexVector",
    "builtin_options": "BuiltinOptions", "builtin_options2": "BuiltinOptions2",
}  # fmt: skip
ENUMS = [
    "BuiltinOperator", "ActivationFunctionType", "Padding", "FullyConnectedOptionsWeightsFormat", "LSTMKernelType",
    "MirrorPadMode",
]  # fmt: skip


def load() -> Any:
    """The module alone, which takes far less time than importing TensorFlow."""
    package = importlib.util.find_spec("tensorflow")
    assert package and package.origin
    path = Path(package.origin).parent / "lite/python/schema_py_generated.py"
    spec = importlib.util.spec_from_file_location("tflite_schema", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


schema = load()


@dataclass
class Field:
    slot: int
    name: str
    kind: str
    default: int


class Builder:
    """Notes the slot and the default that a function of the module passes to it."""

    def __getattr__(self, _: str) -> Any:
        def note(slot: int, _: object, default: float) -> None:
            self.slot, self.default = slot, int(default)

        return note


class Buffer:
    """Has every field, and notes how it is read."""

    Bytes, Pos = bytearray(), 0

    def __init__(self) -> None:
        self.calls: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        def note(first: object, *_: object) -> int:
            self.calls[name] = first
            return 4

        return note


def main() -> None:
    tables = [name for name, value in vars(schema).items() if inspect.isclass(value) and hasattr(schema, name + "T")]
    parts = [enum(name) for name in ENUMS] + [union(name) for name in sorted(set(UNIONS.values()))]
    write(LITE_SCHEMA, "TensorFlow's Python module for the format", parts + [table(name) for name in sorted(tables)])


def enum(name: str) -> str:
    names = wrap([f'"{case}"' for case in cases(name)])
    return f"pub(crate) static {constant(name)}: [&str; {len(cases(name))}] = [\n{names}];\n"


def union(name: str) -> str:
    members = wrap([f"&{constant(case)}" for case in cases(name)[1:]])
    return f"pub(crate) static {constant(name)}: [&Table; {len(cases(name)) - 1}] = [\n{members}];\n"


def table(name: str) -> str:
    rows = "".join(f'    field({f.slot}, "{f.name}", {f.kind}, {f.default}),\n' for f in fields(name))
    rows = "\n" + rows if rows else ""
    return f'pub(crate) static {constant(name)}: Table = Table {{ name: "{name}", fields: &[{rows}] }};\n'


def cases(name: str) -> list[str]:
    """The cases of an enum or a union, each at the index of its number."""
    numbers = {number: case for case, number in vars(getattr(schema, name)).items() if isinstance(number, int)}
    return [numbers[number] for number in range(len(numbers))]


def fields(name: str) -> list[Field]:
    """The fields of a table. The tag of a union has none of its own: it is in the slot before the union."""
    found = []
    for function, add in vars(schema).items():
        if function.startswith(name + "Add") and inspect.isfunction(add):
            getter, builder = function.removeprefix(name + "Add"), Builder()
            add(builder, 0)
            if not (getter.endswith("Type") and snake(getter.removesuffix("Type")) in UNIONS):
                found.append(Field(builder.slot, snake(getter), kind(name, getter), builder.default))
    return found


def kind(name: str, getter: str) -> str:
    view, buffer = getattr(schema, name)(), Buffer()
    view._tab = buffer
    is_vector = hasattr(view, getter + "Length")
    value = getattr(view, getter)(*[0] * is_vector)
    if "Union" in buffer.calls:
        return f"Union(&{constant(UNIONS[snake(getter)])})"
    if "String" in buffer.calls:
        return "Text"
    if "Indirect" in buffer.calls:
        return f"{'Many' if is_vector else 'One'}(&{constant(type(value).__name__)})"
    return f"{'Vector' if is_vector else 'Number'}({SCALARS[buffer.calls['Get'].name]})"


def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def constant(name: str) -> str:
    return snake(name).upper()


def wrap(items: list[str]) -> str:
    return "".join(f"    {', '.join(items[start : start + 4])},\n" for start in range(0, len(items), 4))


if __name__ == "__main__":
    main()
