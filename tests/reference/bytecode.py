#!/usr/bin/env python3
"""Sends MLIR files through bytecode both ways: from tf-ref to atoll, and from atoll to tf-ref.

Either way tf-ref must then print what it prints of the file itself. Files that either tool refuses are skipped.
"""

import argparse
import difflib
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from reference import Reference

OPEN = "--allow-unregistered-dialect"
GENERIC = "--mlir-print-op-generic"


class Tools:
    """Both tools, in one folder. A call that fails raises `Refused`."""

    def __init__(self, atoll: Path, folder: Path) -> None:
        self.binary, self.folder, self.reference = atoll.resolve(), folder, Reference()

    def atoll(self, *arguments: str) -> None:
        command = [str(self.binary), "opt", OPEN, *arguments]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, check=False)
        if run.returncode:
            raise Refused(f"atoll {' '.join(arguments)}: {run.stderr.decode(errors='replace')[:300]}")

    def tf_ref(self, *arguments: str) -> None:
        status, errors = self.reference.run(self.folder, OPEN, *arguments)
        if status:
            raise Refused(f"tf-ref {' '.join(arguments)}: {errors[:300]}")

    def printed(self, name: str, *flags: str) -> list[str]:
        """The lines that tf-ref prints of the file."""
        self.tf_ref(name, GENERIC, *flags, "-o", "printed.mlir")
        return (self.folder / "printed.mlir").read_text(errors="replace").splitlines()


class Refused(Exception):
    pass


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoll", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+", help="MLIR files, or folders of them")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth module")
    args = parser.parse_args()

    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        tools = Tools(args.atoll, Path(folder))
        for name, text in list(modules(args.inputs))[:: args.every]:
            fault = round_trip(tools, text)
            counts["skipped" if fault is None else "wrong" if fault else "right"] += 1
            if fault:
                print(f"{name}: {fault}")
    print(f"{counts['right']} right, {counts['wrong']} wrong, {counts['skipped']} skipped")
    return 1 if counts["wrong"] or not counts["right"] else 0


def modules(inputs: list[Path]) -> Iterator[tuple[str, bytes]]:
    for given in inputs:
        for path in sorted(given.rglob("*.mlir")) if given.is_dir() else [given]:
            for index, text in enumerate(path.read_bytes().split(b"// -----\n")):
                yield f"{path}#{index}", text


def round_trip(tools: Tools, text: bytes) -> str | None:
    """What goes wrong, which may be nothing, or `None` if the text is refused."""
    (tools.folder / "in.mlir").write_bytes(text)
    try:
        expected = tools.printed("in.mlir")
        tools.atoll("in.mlir", "-o", "ours.mlirbc")
    except Refused:
        return None
    try:
        return difference("written", expected, tools.printed("ours.mlirbc")) or read_back(tools)
    except Refused as refusal:
        return str(refusal)


def read_back(tools: Tools) -> str:
    try:
        tools.tf_ref("in.mlir", "--emit-bytecode", "-o", "theirs.mlirbc")
    except Refused:
        return ""  # Its writer lacks some dialects, such as `tfl`.
    tools.atoll("theirs.mlirbc", GENERIC, "-o", "read.mlir")
    return difference("read", tools.printed("theirs.mlirbc"), tools.printed("read.mlir"))


def difference(what: str, expected: list[str], actual: list[str]) -> str:
    lines = [line[:300] for line in difflib.unified_diff(expected, actual, n=0)][3:7]
    return "\n".join([f"{what} otherwise", *lines]) if lines else ""


if __name__ == "__main__":
    sys.exit(main())
