"""Measures two ways to do one job. They take turns, and each figure is a median."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from reference import Reference

TPU = ["--tf-replicated-clustering-bridge-v2", "--tfrt-lower-cluster-to-runtime-ops-tpu"]
CPU = ["--tf-non-replicated-clustering-bridge", "--tfrt-lower-cluster-to-runtime-ops-non-tpu"]
EXPORT = ["--tf-dialect-to-executor-v2"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0


def take_turns(theirs: Callable[[], Cost], ours: Callable[[], Cost], runs: int) -> tuple[Cost, Cost]:
    figures = zip(*[(*theirs(), *ours()) for _ in range(runs)], strict=True)
    their_seconds, their_megabytes, our_seconds, our_megabytes = map(statistics.median, figures)
    return Cost(their_seconds, their_megabytes), Cost(our_seconds, our_megabytes)


def report(name: str, theirs: Cost, ours: Cost) -> None:
    def cells(cost: Cost) -> str:
        return f"{1e3 * cost.seconds:9.2f} ms " + (f"{cost.megabytes:5.0f} MB" if cost.megabytes else " " * 8)

    print(f"{name:36} {cells(theirs)}  {cells(ours)}  {theirs.seconds / ours.seconds:6.2f}x", flush=True)


def of_call(call: Callable[[], object]) -> Cost:
    start = time.perf_counter()
    call()
    return Cost(time.perf_counter() - start)


def of_process(*command: Path | str, output: Path) -> Cost:
    """A whole process that writes `output`, with all of its memory."""
    output.unlink(missing_ok=True)
    with tempfile.NamedTemporaryFile("r") as peak:
        words: list[Path | str] = ["/usr/bin/time", "-f%M", "-o", peak.name, *command, "-o", output]
        cost = of_call(lambda: subprocess.run(words, cwd=output.parent, check=True, capture_output=True))
        return Cost(cost.seconds, int(peak.read()) / 1024)


def steps_of_reference(reference: Reference, folder: Path, *arguments: object) -> dict[str, float]:
    """What tf-ref says of one run. It is at its best: already loaded, and not verifying between passes."""
    status, errors = reference.run(folder, *arguments, "--verify-each=false", "--timing")
    if status != 0:
        sys.exit(f"tf-ref ended with status {status}\n{errors}")
    return dict(json.loads(errors.splitlines()[-1]))


def of_reference(reference: Reference, folder: Path, *arguments: object) -> Cost:
    """Reading, the passes and writing, with the memory above that of an empty run."""
    steps, idle = (steps_of_reference(reference, folder, *words) for words in (arguments, ["/dev/null"]))
    return Cost(steps["read_s"] + steps["passes_s"] + steps["write_s"], steps["peak_mb"] - idle["peak_mb"])


def bridge_for(text: bytes) -> list[str]:
    """The flags with which tf-ref does what `atoll compile` does to this MLIR."""
    return (TPU if b"tf.TPUReplicateMetadata" in text else CPU) + EXPORT
