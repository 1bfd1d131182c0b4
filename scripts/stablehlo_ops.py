#!/usr/bin/env python3
"""Writes the list of the ops of `stablehlo` and `chlo`, with their attributes, effects and `mhlo` twins.

Usage: stablehlo_ops.py TF_REF
"""

import re
import sys

from output import STABLEHLO_OPS, write
from reference import Fact, Reference


def main() -> None:
    with Reference(sys.argv[1]) as reference:
        facts = [fact for dialect in ("stablehlo", "chlo") for fact in reference.facts(dialect)]
        rows = [row(reference, fact, {fact["op"] for fact in facts}) for fact in facts]
    start = "/// Calls `$then!` with a row for each op.\nmacro_rules! each_op {\n    ($then:ident) => { $then! {\n"
    write(STABLEHLO_OPS, "what tf-ref says and refuses", [start, *rows, "    }};\n}\npub(crate) use each_op;\n"])


def row(reference: Reference, fact: Fact, ops: set[str]) -> str:
    dialect, name = fact["op"].split(".")
    variant = "".join(map(str.capitalize, re.split("[-_]", name if dialect == "stablehlo" else f"chlo_{name}")))
    keys = fact["attributes"] + ["resultSegmentSizes"] * ("AttrSizedResultSegments" in fact["traits"])
    # `mhlo` also has some of the plain functions of `chlo`.
    may_have_twin = dialect == "stablehlo" or not keys and f"stablehlo.{name}" not in ops
    twin = form(reference, f"mhlo.{name}") if may_have_twin else "Absent"
    columns = [variant, f'"{dialect}" "{name}"', effects(fact), form(reference, fact["op"]), twin]
    return f"        {' '.join(columns)} [{' '.join(sorted(keys))}];\n"


def effects(fact: Fact) -> str:
    if "HasRecursiveMemoryEffects" in fact["traits"]:
        return "OfBody"
    return "Unknown" if fact["effects"] else "None"


def form(reference: Reference, op: str) -> str:
    """Whether the op is `Absent`, is written only in `Generic` form, or has a `Custom` one."""
    if "unregistered operation" in reference.refusal(f'"{op}"() : () -> ()'):
        return "Absent"
    return "Generic" if "-" in op or "no custom assembly form" in reference.refusal(f"{op} ?") else "Custom"


if __name__ == "__main__":
    main()
