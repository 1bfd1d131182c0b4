#!/usr/bin/env python3
"""Writes the table of XLA's kernels: the types that each takes, and the operands that it must know.

The types come from TensorFlow's registry of kernels for `XLA_CPU_JIT`. The registry also declares which
operands are compile-time constants, but some kernels make do with less. So each op of xla_samples.py is
compiled with each of its integer operands made bounded, and then random. Some kernels also refuse a type that
they are registered for, so each sample is compiled with each type of number in place of that of its first input.

Run it with a Python that has TensorFlow, and with `c++` on the path.
"""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from output import XLA_KERNELS, write
from tensorflow.python.framework import kernels, op_def_library, op_def_registry
from xla_samples import SAMPLES

Blur = Callable[[Any], Any]
NUMBERS = [tf.float16, tf.bfloat16, tf.float64, tf.complex64, tf.complex128]
NUMBERS += [tf.int8, tf.int16, tf.int64, tf.uint8, tf.uint16, tf.uint32, tf.uint64]


def main() -> None:
    tf.function(tf.abs, jit_compile=True)(1.0)  # The kernels are registered on first use.
    types: dict[str, dict[str, set[int]]] = {}
    for kernel in kernels.get_all_registered_kernels().kernel:
        if kernel.device_type == "XLA_CPU_JIT":
            allowed = types.setdefault(kernel.op, {})
            for constraint in kernel.constraint:
                allowed.setdefault(constraint.name, set()).update(constraint.allowed_values.list.type)
    is_declared = registry()
    sets: dict[tuple[int, ...], str] = {}
    rows = []
    for op, allowed in sorted(types.items()):
        if op in SAMPLES and compiles(op, -1, bounded):
            narrow(op, allowed)
        names = {key: sets.setdefault(tuple(sorted(them)), f"SET_{len(sets)}") for key, them in sorted(allowed.items())}
        attrs = ", ".join(f'("{key}", {name})' for key, name in names.items())
        inputs = ", ".join(f'("{name}", {need})' for name, need in needs(op, is_declared).items())
        rows.append(f'    ("{op}", &[{attrs}], &[{inputs}]),\n')
    constants = [f"const {name}: DataTypes = DataTypes::of(&{list(numbers)});\n" for numbers, name in sets.items()]
    head = "\npub(super) static KERNELS: &[Row] = &[\n"
    uses = "use super::row::Need::*;\nuse super::row::{DataTypes, Row};\n\n"
    write(XLA_KERNELS, "TensorFlow's XLA kernels", [uses, *constants, head, *rows, "];\n"])


def registry() -> Callable[[str, str], bool]:
    """Whether the registry declares that an input of an op is a compile-time constant."""
    folder = Path(tf.__file__).parent
    with tempfile.TemporaryDirectory() as scratch:
        source, library = Path(__file__).with_name("xla_registry.cc"), f"{scratch}/registry.so"
        link = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-l:libtensorflow_cc.so.2"]
        subprocess.run(["c++", "-shared", "-fPIC", str(source), "-o", library, *link], check=True)
        needs_value = ctypes.CDLL(library).needs_value
    needs_value.restype = ctypes.c_bool
    return lambda op, name: bool(needs_value(op.encode(), name.encode()))


def narrow(op: str, allowed: dict[str, set[int]]) -> None:
    """Takes the types that the kernel refuses out of those that it is registered for."""
    key = op_def_registry.get(op).input_arg[0].type_attr
    for dtype in NUMBERS:
        if dtype.as_datatype_enum in allowed.get(key, ()) and not compiles(op, -1, bounded, {key: dtype}):
            print(f"{op} is registered for {dtype.name}, and refuses it")
            allowed[key].remove(dtype.as_datatype_enum)


def needs(op: str, is_declared: Callable[[str, str], bool]) -> dict[str, str]:
    """What the kernel must know of each input that it has any demand on."""
    names = [arg.name for arg in op_def_registry.get(op).input_arg]
    found = {name: "Value" for name in names if is_declared(op, name)}
    if op not in SAMPLES:
        return found
    if not compiles(op, -1, bounded):
        print(f"XLA refuses the sample of {op}, so the table has what the registry declares")
        return found
    for index, (name, value) in enumerate(zip(names, SAMPLES[op][0], strict=True)):
        if name not in found and np.asarray(value).dtype.kind != "i":
            continue
        if not compiles(op, index, random):
            found[name] = "Bound" if compiles(op, index, bounded) else "Value"
        elif name in found:
            found[name] = "Nothing"
    return {name: found[name] for name in names if name in found}


def compiles(op: str, blurred: int, blur: Blur, types: dict[str, Any] | None = None) -> bool:
    """Whether XLA takes the sample of `op` once the input at `blurred` is no longer a constant, or has `types`."""
    (values, given), signature = SAMPLES[op], op_def_registry.get(op)
    inferred = {key for arg in signature.input_arg for key in (arg.type_attr, arg.number_attr)}
    attrs = {attr.name: given.get(attr.name) for attr in signature.attr if attr.name not in inferred}

    def program(zero: Any) -> Any:
        inputs = {}
        for index, (arg, value) in enumerate(zip(signature.input_arg, values, strict=True)):
            items = [tf.constant(item) for item in (value if isinstance(value, tuple) else [value])]
            items = [blur(item) if index == blurred else data(item) for item in items]
            if types and arg.type_attr in types:
                # An argument is known to XLA, but keeps TensorFlow from folding the op.
                items = [tf.cast(item + tf.cast(zero, item.dtype), types[arg.type_attr]) for item in items]
            inputs[arg.name] = items if isinstance(value, tuple) else items[0]
        results = op_def_library.apply_op(op, **inputs, **attrs)
        if op == "EmptyTensorList":
            results = tf.raw_ops.TensorListPushBack(input_handle=results, tensor=tf.ones(4))
        if "TensorList" in op:
            dtype = (types or {}).get("element_dtype", tf.float32)
            return tf.raw_ops.TensorListStack(input_handle=results, element_shape=-1, element_dtype=dtype)
        return results

    # Some kernels write HLO for a type, which XLA then refuses.
    stage = "optimized_hlo" if types else "hlo"
    try:
        tf.function(program, jit_compile=True, autograph=False).experimental_get_compiler_ir(tf.constant(0))(stage)
    except (TypeError, ValueError, tf.errors.OpError):
        return False
    return True


def data(value: Any) -> Any:
    """Keeps an op on arrays of floats from being folded before XLA sees it."""
    return random(value) if value.dtype.is_floating and value.shape.rank else value


def random(value: Any) -> Any:
    return value + tf.cast(tf.random.uniform([], 0, 1, tf.int32), value.dtype)


def bounded(value: Any) -> Any:
    """At most `value`, by way of the size of a dynamic shape."""
    count = tf.shape(tf.where(tf.random.uniform([1]) >= 0))[0]
    return value * tf.cast(count, value.dtype)


main()
