#!/usr/bin/env python3
"""Has atoll and tf-ref write portable artifacts at every version of StableHLO, and read each other's.

Both must refuse the same versions of a module, and all artifacts must read as the same text.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bytecode import GENERIC, Refused, Tools, difference

TESTS = Path(__file__).resolve().parents[2] / "crates/dialect-stablehlo/tests"
VERSIONS = [f"0.{minor}.0" for minor in range(9, 21)] + [f"1.{minor}.0" for minor in range(14)]
WRITE, READ = "--tf-xla-call-module-serialization", "--tf-xla-call-module-deserialization"

# Both passes only count the operands, so one tensor does for all.
CALLER = """
func.func @caller(%x: tensor<f32>) {{
  "tf.XlaCallModule"({operands}) {{Sout = [], module = "", platforms = ["CPU"], version = 9 : i64,
    _entry_function = @main, _stablehlo_version = "{version}"}} : ({types}) -> ()
  return
}}
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoll", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth pair")
    args = parser.parse_args()

    counts: Counter[str] = Counter()
    pairs = [(index, text, version) for index, text in enumerate(samples()) for version in VERSIONS]
    with tempfile.TemporaryDirectory() as folder:
        tools = Tools(args.atoll, Path(folder))
        for index, text, version in pairs[:: args.every]:
            (tools.folder / "in.mlir").write_text(text + caller(text, version))
            fault = round_trip(tools)
            counts["refused" if fault is None else "wrong" if fault else "right"] += 1
            if fault:
                print(f"sample {index} at {version}: {fault}")
    print(f"{counts['right']} right, {counts['wrong']} wrong, {counts['refused']} refused by both")
    return 1 if counts["wrong"] or not counts["right"] else 0


def samples() -> Iterator[str]:
    """The functions of each sample, of which the first is `@main`."""
    aliases, *parts = (TESTS / "portable/samples.mlir").read_text().split("// -----\n")
    for part in parts:
        functions = re.sub(r"(?s)^module[^\n]*\n(.*)}\n$", r"\1", part)
        yield aliases + re.sub(r"(?m)^(func\.func .*?)(?: attributes {(.*)})? {$", marked, functions)


def marked(header: re.Match[str]) -> str:
    """tf-ref only writes the functions that have this attribute."""
    return f"{header[1]} attributes {{{', '.join(filter(None, ['_from_xla_call_module', header[2]]))}}} {{"


def caller(sample: str, version: str) -> str:
    signature = next(line for line in sample.splitlines() if "@main" in line)
    count = signature.count("%") - signature.count(": !t")
    return CALLER.format(operands=", ".join(["%x"] * count), types=", ".join(["tensor<f32>"] * count), version=version)


def round_trip(tools: Tools) -> str | None:
    """What goes wrong, which may be nothing, or `None` if both refuse to write the artifact."""
    refusals = []
    for tool, name in (tools.tf_ref, "theirs.mlir"), (tools.atoll, "ours.mlir"):
        try:
            tool("in.mlir", WRITE, "-o", name)
        except Refused as refusal:
            refusals.append(str(refusal))
    if refusals:
        return None if len(refusals) == 2 else refusals[0]
    try:
        tools.atoll("theirs.mlir", READ, GENERIC, "-o", "read.mlir")
        expected, written = tools.printed("theirs.mlir", READ), tools.printed("ours.mlir", READ)
        read = tools.printed("read.mlir")
    except Refused as refusal:
        return str(refusal)
    return difference("written", expected, written) or difference("read", expected, read)


if __name__ == "__main__":
    sys.exit(main())
