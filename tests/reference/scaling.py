#!/usr/bin/env python3
"""Measures what ten times the ops, functions, clusters or resources cost `atoll compile`.

Prints the growth of time and memory, and of the pass that grows most among those that take over 5%.
Each figure is the least of several runs. `--pair SMALL LARGE` adds two files, such as one model traced
at 102 and at 1,024 replicas.
"""

import argparse
import collections
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

F, V = "tensor<4xf32>", "tensor<!tf_type.resource<tensor<4xf32>>>"
HOST = "/job:worker/replica:0/task:0/device"


class Graph:
    """The text of a function, built one island at a time."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.args = [f"%x: {F}"]
        self.controls: list[str] = []

    def op(self, name: str, operands: list[tuple[str, str]], attrs: str = "", result: str = F) -> str:
        n = len(self.lines)
        names, types = (", ".join(operand[side] for operand in operands) for side in (0, 1))
        defined = f"%v{n}, %c{n}" if result else f"%c{n}"
        self.lines.append(
            f'{defined} = tf_executor.island wraps "tf.{name}"({names}) {{{attrs}}} : ({types}) -> ({result})'
        )
        self.controls += [] if result else [f"%c{n}"]
        return f"%v{n}"

    def cluster(self, name: str, value: str, body: Callable[[str, str], str]) -> str:
        """Two replicas of `body`, which gets its input and the attribute that marks its ops."""
        mark, n = f'_tpu_replicate = "{name}"', len(self.lines)
        settings = 'use_spmd_for_xla_partitioning = false, step_marker_location = "", topology = ""'
        layout = "num_replicas = 2, num_cores_per_replica = 1, device_assignment = []"
        self.op("TPUReplicateMetadata", [], f"{mark}, {settings}, {layout}", "")
        inside = body(self.op("TPUReplicatedInput", [(value, F)] * 2), mark)
        self.lines.append(
            f'%o{n}:2, %d{n} = tf_executor.island wraps "tf.TPUReplicatedOutput"({inside}) : ({F}) -> ({F}, {F})'
        )
        return f"%o{n}#0"

    def function(self, name: str, value: str) -> str:
        fetched = ", ".join([value, *self.controls])
        types = ", ".join([F] + ["!tf_executor.control"] * len(self.controls))
        body = "\n".join([*self.lines, f"tf_executor.fetch {fetched} : {types}"])
        head = f"func.func {name}({', '.join(self.args)}) -> {F}"
        return f"{head} {{\n%r = tf_executor.graph {{\n{body}\n}}\nreturn %r : {F}\n}}\n"


def ops(count: int) -> str:
    graph = Graph()

    def chain(value: str, mark: str) -> str:
        for index in range(count):
            value = graph.op("Cos" if index % 2 else "Sin", [(value, F)], mark)
        return value

    return graph.function("@main", graph.cluster("step", "%x", chain))


def functions(count: int) -> str:
    graph, callees = Graph(), []

    def calls(value: str, mark: str) -> str:
        for index in range(count):
            callee = Graph()
            callees.append(callee.function(f"private @f{index}", callee.op("Sin", [("%x", F)])))
            call = f'{mark}, f = @f{index}, config = "", config_proto = "", executor_type = ""'
            value = graph.op("PartitionedCall", [(value, F)], call)
        return value

    return graph.function("@main", graph.cluster("step", "%x", calls)) + "".join(callees)


def clusters(count: int) -> str:
    graph, value = Graph(), "%x"
    for index in range(count):
        value = graph.cluster(f"step{index}", value, lambda value, mark: graph.op("Sin", [(value, F)], mark))
    return graph.function("@main", value)


def resources(count: int) -> str:
    graph = Graph()

    def updates(value: str, mark: str) -> str:
        for index in range(count):
            graph.args += [f"%a{index}: {V}", f"%b{index}: {V}"]
            copies = [(f"%a{index}", V), (f"%b{index}", V)]
            variable = graph.op("TPUReplicatedInput", copies, "is_mirrored_variable = true", V)
            graph.op("AssignAddVariableOp", [(variable, V), (value, F)], mark, "")
        return graph.op("Sin", [(value, F)], mark)

    return graph.function("@main", graph.cluster("step", "%x", updates))


def module(text: str) -> str:
    devices = ", ".join(f'"{HOST}:{name}"' for name in ("CPU:0", "TPU_SYSTEM:0", "TPU:0", "TPU:1"))
    return f"module attributes {{tf.devices = [{devices}], tf.versions = {{producer = 2474 : i32}}}} {{\n{text}}}\n"


def measure(atoll: Path, source: Path, runs: int) -> dict[str, float]:
    """Milliseconds for each pass and in total, and megabytes under `memory`."""
    least: dict[str, float] = {}
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            command = ["/usr/bin/time", "-f%M", str(atoll), "compile", str(source), "--mlir-timing"]
            run = subprocess.run([*command, "-o", f"{folder}/out.mlir"], capture_output=True, text=True)
        if run.returncode != 0:
            raise SystemExit(run.stderr[:2000])
        costs = collections.defaultdict(float, memory=int(run.stderr.split()[-1]) / 1024)
        for time, name in re.findall(r"([\d.]+) ms +[\d.]+% +(.*)", run.stderr):
            costs[name] += float(time)
        least = {name: min(cost, least.get(name, cost)) for name, cost in costs.items()}
    return least


def report(name: str, small: dict[str, float], large: dict[str, float]) -> None:
    growth = {key: cost / max(small.get(key, cost), 1e-3) for key, cost in large.items()}
    big = [key for key in large if key not in ("Total", "memory") and large[key] > 0.05 * large["Total"]]
    worst = max(big, key=growth.__getitem__)
    print(
        f"{name:22} {large['Total']:7.0f} ms {growth['Total']:5.1f}x"
        f"  {large['memory']:5.0f} MB {growth['memory']:5.1f}x  {worst} {growth[worst]:.1f}x",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoll", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--pair", nargs=2, type=Path, action="append", default=[], metavar=("SMALL", "LARGE"))
    parser.add_argument("--keep", type=Path, help="the folder for the generated modules")
    options = parser.parse_args()
    for small, large in options.pair:
        report(large.stem, *(measure(options.atoll, path, options.runs) for path in (small, large)))
    with tempfile.TemporaryDirectory() as scratch:
        for make, count in [(ops, 100_000), (functions, 2000), (clusters, 500), (resources, 2000)]:
            costs = []
            for size in (count, 10 * count):
                path = Path(options.keep or scratch, f"{make.__name__}{size}.mlir")
                path.write_text(module(make(size)))
                costs.append(measure(options.atoll, path, options.runs))
            report(f"{10 * count:,} {make.__name__}", *costs)


main()
