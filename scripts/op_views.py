#!/usr/bin/env python3
"""Writes a view and a builder for each op of `op_views.txt`, from the op table and the op registry.

Usage: op_views.py [OP...]

It reads the files that the other scripts wrote, so it needs no TensorFlow. Given names of ops, it
prints their definitions instead, to be edited by hand.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from output import OP_TABLE, REGISTRY, VIEWS, write

# The kind in `tf_view!` of each type of attribute in the table. Any other is an `Attr`.
KINDS = {"Bool": "bool", "I64": "i64", "I64s": "Ints", "Str": "Bytes"}
# Rust's keywords, and the methods that every view has.
RESERVED = {"build", "op", "ref", "type", "where", "in", "else", "mod", "const", "loop", "use", "fn", "box"}


@dataclass
class Group:
    """An operand or a result, or a list of them."""

    name: str
    is_list: bool

    def __str__(self) -> str:
        return f"{self.name}: List" if self.is_list else self.name


def main() -> None:
    table = dict(re.findall(r"^    (\w+) \{\n(.*?)^    \}", OP_TABLE.read_text(), re.M | re.S))
    registry = dict(re.findall(r'^    "(\w+)(\(.*?)",$', REGISTRY.read_text(), re.M | re.S))
    listed = re.sub("#.*", "", Path(__file__).with_suffix(".txt").read_text()).split()
    ops = sys.argv[1:] or sorted(listed)
    if missing := [op for op in ops if op not in table or op not in registry]:
        sys.exit(f"not in both the table and the registry, so write by hand: {' '.join(missing)}")
    views = [view(op, table[op], registry[op]) for op in ops]
    if sys.argv[1:]:
        print(*views, sep="", end="")
    else:
        write(VIEWS, "the op table and the op registry", ["use crate::tf_op;\n", *views])


def view(op: str, entry: str, declaration: str) -> str:
    head, *attr_lines = declaration.split("\n")
    inputs, outputs = re.findall(r"\((.*?)\)", head)
    taken = set(RESERVED)
    operands = groups(op, inputs, field(entry, "operands"), taken, "_operand")
    results = groups(op, outputs, field(entry, "results"), taken, "_result")
    declared = {line.split(":")[0].strip(): line.partition(" = ")[2] for line in attr_lines}
    rules = dict(re.findall(r"attr (\w+): (.*);", entry))
    # The registry's order comes first, as it is the order of a builder's parameters.
    keys = [key for key in declared | rules if key in rules and not key.endswith("SegmentSizes")]
    attrs = [attr(key, rules[key], declared.get(key, ""), taken) for key in keys]
    attrs.sort(key=lambda line: line.startswith("optional"))

    outcome = ", ".join(map(str, results))
    if not any(line.startswith("required") for line in attrs) and (rule := inference(entry, operands, results)):
        outcome += f" = {rule}({', '.join(map(str, operands))})"
    name = op.lstrip("_")
    lines = [f"pub struct {name} = {op}({', '.join(map(str, operands))}) -> ({outcome});", *attrs]
    return "\ntf_op! {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def field(entry: str, label: str) -> str:
    found = re.search(rf"^ *{label} (.*);", entry, re.M)
    return found[1] if found else ""


def groups(op: str, args: str, constraints: str, taken: set[str], suffix: str) -> list[Group]:
    """The registry names the groups, and the table says which are lists."""
    names = re.findall(r"(\w+):", args)
    sets = constraints.split(", ") if constraints else []
    if len(names) != len(sets):
        sys.exit(f"the table and the registry disagree on {op}, so write it by hand")
    return [Group(method(name, taken, suffix), "LIST" in types) for name, types in zip(names, sets, strict=True)]


def method(name: str, taken: set[str], suffix: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().lstrip("_")
    if name in taken:
        name += suffix
    taken.add(name)
    return name


def attr(key: str, rule: str, default: str, taken: set[str]) -> str:
    is_required = ".required()" in rule
    kind = "str" if ".one_of(" in rule else KINDS.get(re.split(r"[. ]", rule)[0], "Attr")
    name = method(key, taken, "_attr")
    head = name if name == key else f'{name} "{key}"'
    if is_required:
        return f"required {head}: {kind};"
    if kind in ("Attr", "Bytes") or default == "[]":
        return f"optional {head}: {kind};"
    if not default:
        # Only the dialect has the attribute, so nothing says what its absence means.
        return f"optional {head}: Attr;"
    return f"optional {head}: {kind} = " + default.replace("'", '"') + ";"


def inference(entry: str, operands: list[Group], results: list[Group]) -> str | None:
    """The rule of `ops/infer.rs` that gives the type of the result, if one does."""
    if len(results) != 1 or any(group.is_list for group in operands + results):
        return None
    traits = field(entry, "traits").split(" | ")
    if len(operands) == 1 and "SAME_TYPE" in traits:
        return "like"
    if len(operands) == 2 and "BROADCASTS" in traits:
        return "comparison" if field(entry, "results") == "BOOL" else "broadcast"
    return None


main()
