#!/usr/bin/env python3
"""Compares the memory and the FLOPs that `atoll explain` estimates with XLA's own figures on a CPU.

Run it with a Python that has TensorFlow and JAX. MODELS is what make_models.py writes. For XLA, the step of each
model is traced again for one CPU and compiled, but never run. CACHE keeps XLA's figures.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

# A CPU cannot compile the step of `outside`, which has host ops, nor divide that of `spmd`.
NAMES = ["linear", "serving", "xla_cpu", "mlp", "host_loop", "lstm", "resnet50", "bert_base"]
# The schedule that saves memory, as on a TPU. The quality of the machine code changes no buffer.
XLA_FLAGS = (
    "--xla_cpu_enable_concurrency_optimized_scheduler=false --xla_backend_optimization_level=0 "
    "--xla_llvm_disable_expensive_passes=true"
)
# TensorFlow has no way to XLA's cost analysis, and JAX has.
COST_ANALYSIS = """
import sys, jax.extend
from jaxlib import _jax as xla
module = xla.HloModule.from_serialized_hlo_module_proto(sys.stdin.buffer.read())
print(xla.hlo_module_cost_analysis(jax.extend.backend.get_backend("cpu"), module)["flops"])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoll")
    parser.add_argument("models", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--compile", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    missing = [name for name in args.only if not (args.cache / f"{name}.flops").exists()]
    if args.compile:
        return ask_xla(missing, args.cache)
    if missing:
        subprocess.run([sys.executable, *sys.argv, "--compile"], check=True)
    print("| Model | Memory, XLA | Estimate | Error | Activations, XLA | Estimate | Error | FLOPs, XLA | Error |")
    print("| --- " * 9 + "|")
    for name in args.only:
        print(compare(name, args.atoll, args.models, args.cache))


def compare(name: str, atoll: str, models: Path, cache: Path) -> str:
    command = [atoll, "explain", str(models / f"{name}.mlir"), "--json"]
    [cluster] = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["clusters"]
    memory, flops = cluster["cores"][0]["bytes"], cluster["cores"][0]["flops_without_repeats"]
    allocations = re.findall(r"^allocation \d+: size (\d+),(.*)", (cache / f"{name}.buffers").read_text(), re.MULTILINE)
    total = sum(int(bytes) for bytes, what in allocations if "thread-local" not in what)
    arguments = sum(int(bytes) for bytes, what in allocations if " parameter " in what)
    cells = []
    for theirs, ours in ((total, memory["total"]), (total - arguments, memory["activations"])):
        cells += [size(theirs), size(ours), f"{ours / theirs - 1:+.0%}"]
    their_flops = float((cache / f"{name}.flops").read_text())
    return f"| `{name}` | {' | '.join(cells)} | {their_flops:.3g} | {flops / their_flops - 1:+.1%} |"


def size(bytes: int) -> str:
    return f"{bytes:,} B" if bytes < 10_000 else f"{bytes / 2**20:,.1f} MiB"


def ask_xla(names: list[str], cache: Path) -> None:
    with tempfile.TemporaryDirectory() as dumps:
        plain = {**os.environ, "JAX_PLATFORMS": "cpu"}
        os.environ.update(plain, XLA_FLAGS=f"{XLA_FLAGS} --xla_dump_to={dumps} --xla_dump_hlo_as_text")
        for name in names:
            compiler_ir = trace(name)
            compiler_ir("optimized_hlo")
            assignment = max(Path(dumps).glob("*buffer-assignment.txt"))
            (cache / f"{name}.buffers").write_text(assignment.read_text())
            command, program = [sys.executable, "-c", COST_ANALYSIS], compiler_ir("hlo_serialized")
            flops = subprocess.run(command, input=program, env=plain, stdout=subprocess.PIPE, check=True).stdout
            (cache / f"{name}.flops").write_bytes(flops)


def trace(name: str) -> Callable[[str], Any]:
    """The compiler's view of the function that the model gives to a TPU."""
    import make_models
    import tensorflow as tf
    import tf_keras as keras
    from tpu_system import TpuSystem

    steps = []

    def run(step: Callable[..., Any], args: Any, **_: Any) -> Any:
        steps.append((step, args))
        return step(*args)

    def input_pipeline(*specs: Any) -> Callable[[], list[Any]]:
        return lambda: [tf.zeros(spec.shape, spec.dtype) for spec in specs]

    one_cpu: Any = SimpleNamespace(
        replicas=8,
        scope=contextlib.nullcontext,
        strategy=SimpleNamespace(run=run, experimental_local_results=lambda value: value),
        distribute=lambda values: values[0],
        input_pipeline=input_pipeline,
        train_function=lambda step, *specs: steps.append((step, specs)),
        minimize=lambda *args: TpuSystem.minimize(one_cpu, *args),
    )
    keras.mixed_precision.set_global_policy("float32")
    with (
        mock.patch("make_models.tpu.rewrite", lambda step, args: [run(step, args)]),
        mock.patch.object(tf.compat.v1.tpu, "cross_replica_sum", tf.identity),
    ):
        if name == "xla_cpu":
            optimizer = keras.optimizers.legacy.Adam()
            make_models.classifier(one_cpu, make_models.perceptron(784, 128, 10), optimizer, 32)
        else:
            getattr(make_models, name)(one_cpu)
        step, specs = steps[-1]
        return tf.function(step, jit_compile=True).experimental_get_compiler_ir(*input_pipeline(*specs)())


if __name__ == "__main__":
    main()
