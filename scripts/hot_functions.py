#!/usr/bin/env python3
"""Lists the functions that compiling some models runs, for the linker to put side by side.

Usage: hot_functions.py ATOLL MODEL... > crates/cli/hot-functions.txt

ATOLL needs its symbols (CARGO_PROFILE_RELEASE_STRIP=false), and this needs valgrind and nm. Give the
smallest model first. A list that has gone stale costs a little start-up time, and nothing else.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def main() -> None:
    atoll, *models = sys.argv[1:]
    sizes = function_sizes(atoll)
    totals: Counter[str] = Counter()
    for name, size in sizes.items():
        totals[stem(name)] += size
    listed: set[str] = set()
    for model in models:
        used: Counter[str] = Counter()
        for name in functions_run(atoll, model):
            used[stem(name)] += sizes.get(name, 0)
        # The copies of a generic function share a stem. Those stems go last, as most copies are cold.
        for name in sorted(used.keys() - listed, key=lambda name: (2 * used[name] < totals[name], name)):
            print(name)
        listed |= used.keys()


def stem(symbol: str) -> str:
    """The name without the hash, which changes from build to build."""
    return re.sub(r"17h[0-9a-f]{16}E.*", "", symbol)


def function_sizes(atoll: str) -> dict[str, int]:
    lines = subprocess.run(["nm", "-S", atoll], check=True, capture_output=True, text=True).stdout.splitlines()
    return {row[3]: int(row[1], 16) for row in map(str.split, lines) if len(row) == 4 and row[2] in "tT"}


def functions_run(atoll: str, model: str) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "profile")
        flags = ["--tool=callgrind", "--demangle=no", "--compress-strings=no", f"--callgrind-out-file={profile}"]
        command = ["valgrind", *flags, atoll, "compile", model, "-o", f"{folder}/out.mlir"]
        subprocess.run(command, check=True, capture_output=True)
        return set(re.findall(r"^fn=(_ZN[^'\n]*)", profile.read_text(), re.MULTILINE))


main()
