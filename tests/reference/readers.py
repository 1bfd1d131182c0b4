#!/usr/bin/env python3
"""Times reading and verifying each file, as both programs report it of themselves.

Usage: readers.py ATOLL FILE...
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import timing
from reference import Reference

RUNS = 9


def main() -> None:
    atoll, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    reference = Reference()
    for file in files:
        with tempfile.TemporaryDirectory() as folder:
            compare(atoll, file, reference, Path(folder))


def compare(atoll: Path, file: Path, reference: Reference, folder: Path) -> None:
    def theirs() -> timing.Cost:
        flags = ["--tflite-flatbuffer-to-mlir"] if file.suffix == ".tflite" else []
        steps = timing.steps_of_reference(reference, folder, file, *flags, "-o", "theirs.mlir")
        return timing.Cost(steps["read_s"])

    def ours() -> timing.Cost:
        command: list[Path | str] = [atoll, "opt", file, "--mlir-timing", "-o", folder / "ours.mlirbc"]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stderr
        return timing.Cost(float(re.findall(r"([\d.]+) ms .*Reading", report)[0]) / 1e3)

    timing.report(f"{file.name}, {file.stat().st_size / 1e6:.1f} MB", *timing.take_turns(theirs, ours, RUNS))


main()
