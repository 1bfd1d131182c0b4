#!/usr/bin/env python3
"""Times two threads against one, and compiling a GraphDef to a GraphDef against TensorFlow.

Usage: extras.py ATOLL MODEL.mlir MODEL.pb
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reference import Reference

RUNS = 15
BRIDGE = [
    "--tf-replicated-clustering-bridge-v2",
    "--tfrt-lower-cluster-to-runtime-ops-tpu",
    "--tf-dialect-to-executor-v2",
]


def main() -> None:
    atoll, text, graph = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runs = [
            (timed(folder / "1.mlir", atoll, text, "--mlir-disable-threading"), timed(folder / "2.mlir", atoll, text))
            for _ in range(RUNS)
        ]
        if (folder / "1.mlir").read_bytes() != (folder / "2.mlir").read_bytes():
            sys.exit("the output depends on the number of threads")
        report("one thread, two threads", runs)

        # A GraphDef holds neither devices nor control outputs, so both are taken from the text beside it.
        source = graph.with_suffix(".mlir").read_text()
        devices = ",".join(re.findall(r'"(/job:[^"]*)"', source.partition("\n")[0]))
        controls = re.findall(r'control_outputs = "([^"]*)"', source)[0]
        flags = ["--tf-graph-as-function", f"--tf-devices={devices}", f"--tf-control-output-arrays={controls}"]
        reference = Reference()
        runs = [
            (timed_reference(reference, folder, graph, flags), timed(folder / "out.pb", atoll, graph, *flags))
            for _ in range(RUNS)
        ]
        report("GraphDef to GraphDef: TensorFlow, atoll", runs)


def timed(output: Path, atoll: Path, *arguments: Path | str) -> float:
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    subprocess.run([atoll, "compile", *arguments, "-o", output], check=True, capture_output=True)
    return time.perf_counter() - start


def timed_reference(reference: Reference, folder: Path, graph: Path, flags: list[str]) -> float:
    steps = ["--graphdef-to-mlir", *flags, *BRIDGE, "--mlir-to-graphdef", "--verify-each=false", "--timing"]
    status, errors = reference.run(folder, graph, *steps, "-o", "reference.pb")
    if status != 0:
        sys.exit(errors)
    cost = json.loads(errors.splitlines()[-1])
    return cost["read_s"] + cost["passes_s"] + cost["write_s"]


def report(name: str, runs: list[tuple[float, float]]) -> None:
    slow, fast = map(statistics.median, zip(*runs, strict=True))
    print(f"{name}: {slow:.3f} s, {fast:.3f} s, {slow / fast:.2f}x")


main()
