#!/usr/bin/env python3
"""Times two threads against one, and compiling a GraphDef to a GraphDef against TensorFlow.

Usage: extras.py ATOLL MODEL.mlir MODEL.pb
"""

import re
import sys
import tempfile
from pathlib import Path

import timing
from reference import Reference

RUNS = 15


def main() -> None:
    atoll, text, graph = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        threads(atoll, text, Path(folder))
        graph_to_graph(atoll, graph, Path(folder))


def threads(atoll: Path, text: Path, folder: Path) -> None:
    one, two = folder / "1.mlir", folder / "2.mlir"
    costs = timing.take_turns(
        lambda: timing.of_process(atoll, "compile", text, "--mlir-disable-threading", output=one),
        lambda: timing.of_process(atoll, "compile", text, output=two),
        RUNS,
    )
    if one.read_bytes() != two.read_bytes():
        sys.exit("the output depends on the number of threads")
    timing.report("one thread, two threads", *costs)


def graph_to_graph(atoll: Path, graph: Path, folder: Path) -> None:
    # A GraphDef holds neither devices nor control outputs, so both are taken from the text beside it.
    source = graph.with_suffix(".mlir").read_text()
    devices = ",".join(re.findall(r'"(/job:[^"]*)"', source.partition("\n")[0]))
    controls = re.findall(r'control_outputs = "([^"]*)"', source)[0]
    flags = ["--tf-graph-as-function", f"--tf-devices={devices}", f"--tf-control-output-arrays={controls}"]
    steps = ["--graphdef-to-mlir", *flags, *timing.TPU, *timing.EXPORT, "--mlir-to-graphdef"]
    reference = Reference()
    costs = timing.take_turns(
        lambda: timing.of_reference(reference, folder, graph, *steps, "-o", "theirs.pb"),
        lambda: timing.of_process(atoll, "compile", graph, *flags, output=folder / "ours.pb"),
        RUNS,
    )
    timing.report("GraphDef to GraphDef", *costs)


main()
