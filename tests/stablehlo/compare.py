#!/usr/bin/env python3
"""Runs JAX functions with `atoll run` and with XLA on the CPU, and compares the results.

Needs a Python with JAX, such as the one beside `tf-ref`. Any difference is printed, and makes the exit status 1.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_ENABLE_X64"] = "1"
# The programs are small, so compiling them is most of the time.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0 --xla_allow_excess_precision=false"

import jax
import jax.extend
import numpy as np
from cases import Case, all_cases

# As a share of the largest element of a result, or of one if that is larger.
TOLERANCES = {"bfloat16": 2e-2, "float16": 3e-3, "float32": 1e-5, "complex64": 1e-5}
TOLERANCES |= {"float64": 1e-11, "complex128": 1e-11}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoll", type=Path)
    parser.add_argument("only", nargs="*", help="prefixes of the names of the cases to run")
    args = parser.parse_args()

    cases = [case for case in all_cases() if case.name.startswith(tuple(args.only) or "")]
    faults = [(case, fault) for case in cases if (fault := difference(args.atoll, case))]
    for case, fault in faults:
        print(f"{case.name}: {fault}")
    print(f"{len(cases)} programs, {len(faults)} wrong")
    return 1 if faults else 0


def difference(atoll: Path, case: Case) -> str:
    texts, expected = on_xla(case)
    return "; ".join(fault for text in texts if (fault := difference_of_text(atoll, case, text, expected)))


def difference_of_text(atoll: Path, case: Case, text: str, expected: list[Any]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.mlir").write_text(text)
        inputs: dict[str, Any] = {f"arg{index}": plain(array) for index, array in enumerate(case.inputs)}
        np.savez(Path(folder, "in.npz"), **inputs)
        command = [str(atoll.resolve()), "run", "in.mlir", "--inputs", "in.npz", "-o", "out.npz"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if run.returncode:
            return run.stderr[:300]
        results = dict(np.load(Path(folder, "out.npz")))
    for index, wanted in enumerate(expected):
        got, tolerance, wanted = results[f"result{index}"], TOLERANCES.get(wanted.dtype.name), plain(wanted)
        if got.shape != wanted.shape:
            return f"result {index} has the shape {got.shape}, not {wanted.shape}"
        is_right = got == wanted
        if tolerance:
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
            is_right = np.isclose(got, wanted, rtol=0, atol=tolerance * scale, equal_nan=True)
        if not is_right.all():
            return f"result {index} has {got[~is_right][:4]}, not {wanted[~is_right][:4]}"
    return ""


def on_xla(case: Case) -> tuple[list[str], list[Any]]:
    """The texts of the case, and what XLA computes."""
    if isinstance(case.program, str):
        backend = jax.extend.backend.get_backend()
        program = backend.compile_and_load(case.program, backend.devices()[:1])
        results = program.execute(list(map(jax.device_put, case.inputs)))
        return [case.program], [np.asarray(result) for result in results]
    traced = jax.jit(case.program, keep_unused=True).trace(*case.inputs)
    # Where a TPU gets an op or a routine of XLA's, a CPU may get a loop or a call of LAPACK.
    for_cpu, for_tpu = traced.lower(), traced.lower(lowering_platforms=("tpu",))
    lowerings = [for_cpu] if for_cpu.as_text() == for_tpu.as_text() else [for_cpu, for_tpu]
    results = jax.tree.leaves(for_cpu.compile()(*case.inputs))
    return [lowered.as_text(debug_info=True) for lowered in lowerings], [np.asarray(result) for result in results]


def plain(array: Any) -> Any:
    """As a type that NumPy can save."""
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


if __name__ == "__main__":
    sys.exit(main())
