#!/usr/bin/env python3
"""Writes the properties that reading gives a `tf` op that leaves them out.

Usage: op_defaults.py TF_REF [CACHE]
"""

import re
import sys

from op_rules import Rules
from reference import Fact, Reference
from tables import SOURCE, write


def main() -> None:
    with Reference(*sys.argv[1:]) as reference:
        rows = [row for fact in reference.facts() if (row := defaults(fact, reference))]
    write(SOURCE / "table/defaults.in", ["defaults! {\n", *rows, "}\n"])


def defaults(fact: Fact, reference: Reference) -> str:
    if not reference.properties(fact):
        return ""
    rules = Rules(fact, reference)
    # The error for a missing terminator shows the op as it was read.
    text = rules.text().replace("return }", "}").replace(".resource>", ".resource<tensor<f32>>>")
    shown = re.search(r"no terminator.*?<\{(.*?)\}>", reference.refusal(text))
    pairs = re.findall(r'(\w+) = ("[^"]*"|true|false|-?\d+ : i64)', shown[1] if shown else "")
    added = [f'"{key}" => {value.replace(" : ", "_")}' for key, value in pairs if key not in rules.required]
    return f"    {fact['op'][3:]} [{', '.join(added)}];\n" if added else ""


main()
