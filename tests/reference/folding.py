#!/usr/bin/env python3
"""Folds generated ops with atoll and with TensorFlow, and compares the results.

A result is close if only the last bits of floats differ, as they may for transcendental functions
and long sums. Any other difference is printed, and makes the exit status 1.
"""

import argparse
import bisect
import collections
import math
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import variant_cases  # noqa: F401
from op_cases import GENERATORS, Case
from reference import Reference

FLOAT = re.compile(r"-?\d+\.\d*(?:[eE][-+]?\d+)?|0x[0-9A-F]+")
TOLERANCES = {"bf16": 4e-2, "f16": 5e-3, "f32": 1e-4, "f64": 1e-13}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoll", type=Path)
    parser.add_argument("ops", nargs="*", help="the ops to try; all by default")
    parser.add_argument("--count", type=int, default=30, help="cases for each op")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", type=int, default=1, help="differences to print for each op")
    parser.add_argument("--exact", action="store_true", help="print close results too")
    args = parser.parse_intermixed_args()

    reference, totals = Reference(), collections.Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "in.mlir"), Path(scratch, "out.mlir")

        def tensorflow(module: str) -> str | None:
            source.write_text(module)
            status, _ = reference.run(source.parent, source, "--canonicalize", "-o", output)
            return output.read_text() if status == 0 else None

        def atoll(module: str, *flags: str) -> subprocess.CompletedProcess[str]:
            command = [str(args.atoll), "opt", "-", *flags]
            return subprocess.run(command, input=module, capture_output=True, text=True, check=False)

        for op in args.ops or folded_ops():
            random.seed(f"{op}{args.seed}")
            cases = without_invalid([GENERATORS[op](op) for _ in range(args.count)], lambda text: atoll(text).stderr)
            expected = fold(cases, tensorflow)
            actual = fold(cases, lambda text: atoll(text, "--canonicalize").stdout)
            rows = [(case, a, b or "(an error)") for case, a, b in zip(cases, expected, actual, strict=True) if a]
            totals += report(op, rows, args)
    print(", ".join(f"{count} {verdict}" for verdict, count in sorted(totals.items())))
    return 1 if totals["different"] else 0


def folded_ops() -> list[str]:
    """The generators of the ops that the manual lists as folded."""
    return sorted(GENERATORS.keys() & {"identities", "Identity", *listed_ops("Folded")})


def listed_ops(word: str) -> set[str]:
    """The ops that the manual lists under the headings with this word."""
    sections = Path(__file__).parents[2].joinpath("docs/ops.md").read_text().split("\n## ")[1:]
    chosen = [section for section in sections if word in section.partition("\n")[0]]
    return {op for section in chosen for op in re.findall(r"`(\w+)`", section)}


def module_of(cases: list[Case]) -> str:
    return "".join(case.function(f"f{index}") for index, case in enumerate(cases))


def without_invalid(cases: list[Case], verify: Callable[[str], str]) -> list[Case]:
    """Drops each case that an error points at."""
    while True:
        module = module_of(cases)
        starts = [number for number, line in enumerate(module.splitlines(), 1) if line.startswith("func")]
        invalid = {bisect.bisect(starts, int(line)) - 1 for line in re.findall(r":(\d+):\d+", verify(module))}
        if not invalid:
            return cases
        cases = [case for index, case in enumerate(cases) if index not in invalid]


def fold(cases: list[Case], canonicalize: Callable[[str], str | None]) -> list[str | None]:
    """The body of each folded function, or None for each on which the compiler fails."""
    if module := canonicalize(module_of(cases)):
        return list(bodies(module))
    if len(cases) <= 1:
        return [None] * len(cases)
    return fold(cases[: len(cases) // 2], canonicalize) + fold(cases[len(cases) // 2 :], canonicalize)


def bodies(module: str) -> list[str]:
    return re.findall(r"func\.func .*?\n(.*?)\n  }", module, re.DOTALL)


def report(op: str, rows: list[tuple[Case, str, str]], args: argparse.Namespace) -> collections.Counter[str]:
    counts, types, shown = collections.Counter[str](), set(), 0
    for case, expected, actual in rows:
        verdict = judge(expected, actual)
        counts[verdict] += 1
        if verdict == "different" or (verdict == "close" and args.exact):
            types.add(case.results[0].dtype)
            if (shown := shown + 1) <= args.show:
                print(f"{case.function('f')}TensorFlow:\n{expected}\natoll:\n{actual}")
    if types or counts["close"] or not rows:
        print(f"{op}: {dict(counts)} {' '.join(sorted(types))}")
    return counts


def judge(expected: str, actual: str) -> str:
    if expected == actual:
        return "identical"
    if FLOAT.sub("", expected) != FLOAT.sub("", actual):
        return "different"
    tolerance = next((limit for name, limit in TOLERANCES.items() if name in expected), 0)
    for a, b in zip(FLOAT.findall(expected), FLOAT.findall(actual), strict=True):
        # Infinities, NaNs and very large numbers are written in hexadecimal.
        if a.startswith("0x") or b.startswith("0x"):
            if a[:2] != b[:2]:
                return "different"
        elif not math.isclose(float(a), float(b), rel_tol=tolerance, abs_tol=tolerance):
            return "different"
    return "close"


if __name__ == "__main__":
    sys.exit(main())
