#!/usr/bin/env python3
"""Times `atoll.compile` on the models under 1 MB, so that neither side starts a process.

Usage: notebook.py FOLDER, with the package installed
"""

import sys
import tempfile
import warnings
from pathlib import Path

import timing
from reference import Reference

import atoll

RUNS = 15


def main() -> None:
    warnings.simplefilter("ignore", atoll.AtollWarning)
    reference = Reference()
    for model in sorted(Path(sys.argv[1]).resolve().glob("*.mlir"), key=lambda path: path.stat().st_size):
        if model.stat().st_size < 1e6:
            with tempfile.TemporaryDirectory() as folder:
                compare(model, reference, Path(folder))


def compare(model: Path, reference: Reference, folder: Path) -> None:
    passes, expected, actual = timing.bridge_for(model.read_bytes()), folder / "theirs.mlir", folder / "ours.mlir"

    def theirs() -> timing.Cost:
        expected.unlink(missing_ok=True)
        return timing.Cost(timing.of_reference(reference, folder, model, *passes, "-o", expected).seconds)

    def ours() -> timing.Cost:
        actual.unlink(missing_ok=True)
        return timing.of_call(lambda: atoll.compile(model, actual))

    timing.report(model.stem, *timing.take_turns(theirs, ours, RUNS))
    if difference := reference.difference(expected, actual):
        sys.exit(difference)


main()
