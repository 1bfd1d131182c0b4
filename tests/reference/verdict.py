#!/usr/bin/env python3
"""Compares the verdict of `atoll explain` with what XLA does on a CPU, for the programs of verdict_programs.py.

Run it with a Python that has TensorFlow. The folder CACHE keeps the traced programs and XLA's answers, so
TensorFlow runs once for each seed. The status is 1 after a false all-clear, or 2% of false alarms.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

# XLA's words for the refusals that the verdict covers. It also refuses for reasons of single kernels.
KINDS = {
    "kernel": r"unsupported operations|No registered|unsupported op|Invalid type for",
    "constant": r"compile-time constant|compile time constant|must be constant|known at compile",
    "loop": r"loop body|while body|body of while",
    "list": r"tensor list size|TensorList|tensor list",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoll")
    parser.add_argument("cache", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--trace", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    names = args.cache / f"seed{args.seed}.json"
    if args.trace:
        trace(args.cache, args.seed, names)
        return 0
    # XLA ends the process on some programs, and the next one goes on after that program.
    while not names.exists():
        status = subprocess.run([sys.executable, *sys.argv, "--trace"]).returncode
        assert status <= 0, "tracing has failed"
    return compare(args.atoll, args.cache, json.loads(names.read_text()))


def trace(cache: Path, seed: int, names: Path) -> None:
    import tensorflow as tf
    import verdict_programs as programs

    tf.get_logger().setLevel("ERROR")
    corpus = programs.corpus(seed)
    for name, program in corpus.items():
        answer = cache / f"{name}.txt"
        if answer.exists():
            continue
        jitted = tf.function(lambda x, f=program: programs.total(f(x)), jit_compile=True, autograph=False)
        try:
            outer = tf.function(lambda x, f=jitted: f(x), autograph=False).get_concrete_function(tf.TensorSpec([8, 4]))
        except (TypeError, ValueError, LookupError, AssertionError):
            answer.write_text("cannot be traced")
            continue
        (cache / f"{name}.pb").write_bytes(outer.graph.as_graph_def().SerializeToString())
        answer.write_text("XLA has crashed")
        try:
            jitted(tf.ones([8, 4]))
            answer.write_text("")
        except tf.errors.OpError as error:
            answer.write_text(error.message)
    names.write_text(json.dumps([name for name in corpus if (cache / f"{name}.pb").exists()]))


def compare(atoll: str, cache: Path, names: list[str]) -> int:
    counts = dict.fromkeys(["compiles", "refused", "false alarm", "false all-clear", "unsure", "other reason"], 0)
    for name in names:
        refusal = (cache / f"{name}.txt").read_text()
        result = subprocess.run([atoll, "explain", cache / f"{name}.pb", "--json"], capture_output=True, text=True)
        assert result.returncode in (0, 1), result.stderr
        is_unsure = result.returncode == 0 and json.loads(result.stdout)["verdict"] == "unknown"
        counts["refused" if refusal else "compiles"] += 1
        if is_unsure:
            outcome = "unsure"
        elif bool(refusal) == bool(result.returncode):
            continue
        elif not refusal:
            outcome = "false alarm"
        else:
            is_covered = any(re.search(words, refusal) for words in KINDS.values())
            outcome = "false all-clear" if is_covered else "other reason"
        counts[outcome] += 1
        print(f"{outcome}: {name}: {(refusal or result.stderr or 'compiles').splitlines()[0][:200]}")
    print(f"{len(names)} programs: " + ", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return int(counts["false all-clear"] > 0 or counts["false alarm"] >= 0.02 * counts["compiles"])


if __name__ == "__main__":
    sys.exit(main())
