#!/usr/bin/env python3
"""Times both ways to import a SavedModel, beside TensorFlow.

Usage: imports.py ATOLL MODEL
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reference import Reference

RUNS = 5


def main() -> None:
    atoll, model = (Path(argument).resolve() for argument in sys.argv[1:])
    reference = Reference()
    with tempfile.TemporaryDirectory() as name:
        for flag in ("--savedmodel-objectgraph-to-mlir", "--savedmodel-signaturedefs-to-mlir"):
            theirs, ours = [], []
            for _ in range(RUNS):
                start = time.perf_counter()
                status, errors = reference.run(Path(name), model, flag, "-o", "theirs.mlir")
                if status != 0:
                    sys.exit(errors)
                middle = time.perf_counter()
                subprocess.run([atoll, "translate", model, flag, "-o", "ours.mlir"], cwd=name, check=True)
                theirs.append(middle - start)
                ours.append(time.perf_counter() - middle)
            slow, fast = statistics.median(theirs), statistics.median(ours)
            print(f"{flag}: TensorFlow, atoll: {slow:.3f} s, {fast:.3f} s, {slow / fast:.2f}x")


main()
