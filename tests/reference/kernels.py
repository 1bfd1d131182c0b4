#!/usr/bin/env python3
"""Runs generated ops with `atoll run` and with TensorFlow, and compares the results.

Needs a Python with TensorFlow, such as the one beside `tf-ref`. An op that TensorFlow has no CPU kernel for is
compiled with XLA. A case that TensorFlow refuses is dropped. Any difference is printed, and makes the exit status 1.
"""

import argparse
import ast
import collections
import inspect
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
# TensorFlow's own kernels are the reference, and not those of the processor's maker.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

import numpy as np
import tensorflow as tf
from folding import listed_ops, module_of, without_invalid
from op_cases import GENERATORS, STRING, Case, Tensor
from tensorflow.compiler.tf2xla.ops import gen_xla_ops
from tensorflow.python.framework import op_def_library, op_def_registry
from variant_cases import NEED_A_GRAPH, NEED_XLA

DTYPES = {"i1": "bool", "bf16": "bfloat16", "complex<f32>": "complex64", "complex<f64>": "complex128", STRING: "string"}
DTYPES |= {f"f{bits}": f"float{bits}" for bits in (16, 32, 64)}
DTYPES |= {f"{sign}i{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}

# As a share of the largest element of a result, or of one if that is larger.
TOLERANCES = {"bfloat16": 4e-2, "float16": 5e-3, "float32": 1e-4, "complex64": 1e-4}
TOLERANCES |= {"float64": 1e-11, "complex128": 1e-11}

# The results after these are scratch space, whose contents TensorFlow leaves open.
MEANINGFUL_RESULTS = {f"FusedBatchNorm{kind}{version}": 3 for kind in ("", "Grad") for version in ("", "V2", "V3")}

# Every case is made of constants. A reference is no constant.
WITHOUT_CASES = {"Const", "HostConst", "RefIdentity"}
# TensorFlow cannot run these on a CPU.
WITHOUT_CASES |= {"Conv2DBackpropFilterV2", "Conv2DBackpropInputV2", "TopK", "XlaClusterOutput"}

Arrays = list[Any]

tf.get_logger().setLevel("ERROR")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoll", type=Path)
    parser.add_argument("ops", nargs="*", help="the ops to try; all by default")
    parser.add_argument("--count", type=int, default=30, help="cases for each op")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", type=int, default=1, help="differences to print for each op")
    args = parser.parse_intermixed_args()

    def verify(module: str) -> str:
        command = [str(args.atoll), "opt", "-"]
        return subprocess.run(command, input=module, capture_output=True, text=True, check=False).stderr

    if missing := listed_ops("kernel") - GENERATORS.keys() - WITHOUT_CASES:
        parser.error(f"these kernels need a generator: {' '.join(sorted(missing))}")
    totals, untried = collections.Counter[str](), []
    ops = args.ops or sorted(op for op in GENERATORS if op_def_registry.get(op))
    for op in ops:
        random.seed(f"{op}{args.seed}")
        cases = without_invalid([GENERATORS[op](op) for _ in range(args.count)], verify)
        rows = [(case, expected) for case in cases if (expected := tensorflow(case)) is not None]
        wrong = []
        for (case, expected), actual in zip(rows, atoll(args.atoll, [case for case, _ in rows]), strict=True):
            count = MEANINGFUL_RESULTS.get(op)
            if isinstance(actual, str) or not all(map(is_close, expected[:count], actual[:count])):
                wrong.append(case.results[0].dtype)
                if len(wrong) <= args.show:
                    print(f"{case.function('f')}TensorFlow: {expected}\natoll: {actual}")
        if wrong:
            print(f"{op}: {len(wrong)} of {len(rows)} differ: {' '.join(sorted(set(wrong)))}", flush=True)
        totals += {"same": len(rows) - len(wrong), "different": len(wrong)}
        untried += [] if rows else [op]
    print(f"{len(ops) - len(untried)} ops: {totals['same']} cases the same, {totals['different']} different")
    if untried:
        print(f"No valid case was drawn for {' '.join(untried)}")
    return 1 if totals["different"] else 0


def tensorflow(case: Case) -> Arrays | None:
    """The results, unless TensorFlow refuses the case."""
    function: Any = getattr(tf.raw_ops, case.op, None) or getattr(gen_xla_ops, case.op, None)
    try:
        if not function or case.op in NEED_A_GRAPH:
            return in_old_graph(case)
        arguments = arguments_of(case, list(inspect.signature(function).parameters))
        try:
            results = function(**arguments)
        except tf.errors.OpError:
            if not (case.op.startswith("Xla") or case.op in NEED_XLA or "data_format" in case.attrs):
                return None
            results = tf.function(lambda: function(**arguments), jit_compile=True, autograph=False)()
    except (tf.errors.OpError, TypeError, ValueError):
        return None
    return [np.asarray(x.numpy(), x.dtype.as_numpy_dtype) for x in tf.nest.flatten(results)]


def in_old_graph(case: Case) -> Arrays:
    """The results in a session, on a graph so old that no op has been retired from it."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": 6}))
        definition = op_def_registry.get(case.op)
        defaults = {attr.name: None for attr in definition.attr if attr.type in ("bool", "list(int)")}
        arguments = defaults | arguments_of(case, [arg.name for arg in definition.input_arg])
        results = tf.nest.flatten(op_def_library.apply_op(case.op, name="op", **arguments))
        return [np.asarray(x, it.dtype.as_numpy_dtype) for x, it in zip(session.run(results), results, strict=True)]


def arguments_of(case: Case, keywords: list[str]) -> dict[str, Any]:
    """The arguments of the op's Python function, whose first keywords may rename the op's inputs."""
    definition, operands = op_def_registry.get(case.op), [constant(x) for x in case.operands]
    arguments: dict[str, Any] = {
        attr.name: case.attrs[attr.name] for attr in definition.attr if attr.name in case.attrs
    }
    if "shape" in arguments:
        arguments["shape"] = [None if size < 0 else size for size in arguments["shape"]]
    lists = [arg.name for arg in definition.input_arg if arg.number_attr or arg.type_list_attr]
    length = (len(operands) - len(definition.input_arg)) // max(len(lists), 1) + 1
    for arg, keyword in zip(definition.input_arg, keywords, strict=False):
        arguments[keyword] = [operands.pop(0) for _ in range(length)] if arg.name in lists else operands.pop(0)
    inferred = {"", *(key for arg in definition.input_arg for key in (arg.type_attr, arg.number_attr))}
    for arg, result in zip(definition.output_arg, case.results, strict=False):
        if arg.type_attr not in inferred:
            arguments[arg.type_attr] = DTYPES[result.dtype]
        if arg.number_attr not in inferred:
            arguments[arg.number_attr] = len(case.results)
    return arguments


def constant(x: Tensor) -> Any:
    values = [ast.literal_eval(text.title() if x.dtype == "i1" else text) for text in x.values or []]
    values = [complex(*value) if isinstance(value, tuple) else value for value in values]
    dtype = tf.as_dtype(DTYPES[x.dtype])
    return tf.constant(np.resize(np.array(values, dtype.as_numpy_dtype), x.shape or ()), dtype)


def atoll(binary: Path, cases: list[Case]) -> list[Arrays | str]:
    """The results of each case, or its error."""
    if not cases:
        return []
    calls, values, types = [], [], []
    for index, case in enumerate(cases):
        own = [str(result) for result in case.results]
        calls.append(f"  %r{index}:{len(own)} = func.call @f{index}() : () -> ({', '.join(own)})\n")
        values += [f"%r{index}#{number}" for number in range(len(own))]
        types += own
    returned = f"  return {', '.join(values)} : {', '.join(types)}\n"
    module = f"func.func @main() -> ({', '.join(types)}) {{\n{''.join(calls)}{returned}}}\n{module_of(cases)}"
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "in.mlir"), Path(scratch, "out.npz")
        source.write_text(module)
        run = subprocess.run([binary, "run", source, "-o", output], capture_output=True, text=True, check=False)
        if run.returncode == 0:
            with np.load(output) as file:
                arrays = [file[f"result{index}"] for index in range(len(values))]
            return [[arrays.pop(0) for _ in case.results] for case in cases]
    if len(cases) == 1:
        return [run.stderr.partition("\n")[0]]
    return atoll(binary, cases[: len(cases) // 2]) + atoll(binary, cases[len(cases) // 2 :])


def is_close(expected: Any, actual: Any) -> bool:
    if expected.shape != actual.shape:
        return False
    if expected.dtype.name not in TOLERANCES:
        return bool(expected.tolist() == actual.tolist())
    tolerance, expected = TOLERANCES[expected.dtype.name], expected.astype(actual.dtype)
    scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=1))
    return bool(np.allclose(actual, expected, rtol=0, atol=tolerance * scale, equal_nan=True))


if __name__ == "__main__":
    sys.exit(main())
