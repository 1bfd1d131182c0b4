#!/usr/bin/env python3
"""Writes the tables of VHLO: its ops from tf-ref, and all numbers from what JAX writes and refuses.

Usage: vhlo_table.py TF_REF, with a Python that has JAX.
"""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bytecode_file import Cursor, File
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo
from output import write

TABLE = Path(__file__).resolve().parent.parent / "crates/dialect-stablehlo/src/portable/generated.rs"
VERSIONS = [f"0.{minor}.0" for minor in range(9, 21)] + [f"1.{minor}.0" for minor in range(14)]
INTEGERS = [f"{sign}i{width}" for sign in ("", "u") for width in (2, 4, 8, 16, 32, 64)]
FLOATS = """bf16 f16 f32 f64 tf32 f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 f8E4M3 f8E4M3FN f8E4M3FNUZ f8E4M3B11FNUZ f8E5M2
    f8E5M2FNUZ f8E8M0FNU""".split()
SCALARS = ["i1", "index", "none", "!stablehlo.token", *INTEGERS, *FLOATS]


def main() -> None:
    lines = subprocess.run([sys.argv[1], "--op-facts"], check=True, capture_output=True, text=True).stdout
    facts = [fact for line in lines.splitlines() if (fact := json.loads(line))["op"].startswith("vhlo.")]
    stablehlo.register_stablehlo_passes()
    with ir.Context() as context, ir.Location.unknown():
        stablehlo.register_dialect(context)
        context.attach_diagnostic_handler(lambda _: True)
        stablehlo.deserialize_portable_artifact(context, artifact("module {}", VERSIONS[0]))  # This loads VHLO.
        ops = [op_row(fact) for fact in sorted(facts, key=lambda fact: str(fact["op"]))]
    parts = [
        "formats! {\n",
        *format_rows(),
        "}\n\nscalars! {\n",
        *map(scalar_row, SCALARS),
        "}\n\nops! {\n",
        *ops,
        "}\n",
    ]
    write(TABLE, "tf-ref's ops and the artifacts of JAX", parts)


def artifact(text: str, version: str) -> bytes:
    return bytes(stablehlo.serialize_portable_artifact_str(text, version))


def first_version(has: Callable[[str], object]) -> str:
    """The first version for which `has` is true and does not fail, as the table writes it."""
    for version in VERSIONS:
        try:
            if has(version):
                return " ".join(version.split(".")[:2])
        except (ValueError, ir.MLIRError):
            continue
    raise AssertionError("no version has it")


def format_rows() -> list[str]:
    """The versions with which the format of the bytecode changes."""
    firsts: dict[int, str] = {}
    for version in VERSIONS:
        firsts.setdefault(File(artifact("module {}", version)).version, " ".join(version.split(".")[:2]))
    return [f"    {version} => {number};\n" for number, version in firsts.items()]


def scalar_row(name: str) -> str:
    text = f"func.func private @f() attributes {{x.type = {name}}}"
    (code,) = [
        Cursor(entry.data).varint() for entry in File(artifact(text, VERSIONS[-1])).types if len(entry.data) == 1
    ]
    return f'    {code} "{name}" {first_version(lambda version: artifact(text, version))};\n'


def op_row(fact: dict[str, Any]) -> str:
    """A version has an op if converting the bare op to it changes nothing."""
    name = fact["op"]

    def is_kept(version: str) -> bool:
        module, flag = ir.Module.create(), ir.Attribute.parse("#vhlo.bool_v1<true>")
        attributes = {key: STAND_INS.get(key, lambda: flag)() for key in fact["attributes"]}
        with ir.InsertionPoint(module.body):
            ty = ir.Type.parse("!vhlo.tensor_v1<!vhlo.f32_v1>")
            value = ir.Operation.create("vhlo.create_token_v1", results=[ty]).result
            ir.Operation.create(name, results=[ty], operands=[value] * 3, attributes=attributes)
        manager = passmanager.PassManager.parse(f"builtin.module(vhlo-to-version{{target={version}}})")
        manager.enable_verifier(False)
        manager.run(module.operation)
        return bool(module.body.operations[1].operation.name == name)

    stem = re.sub(r"^vhlo\.|_v\d+$", "", name)
    return f'    "{stem}" {name[-1]} {first_version(is_kept)} [{" ".join(fact["attributes"])}];\n'


def stand_in(text: str) -> Callable[[], object]:
    return lambda: ir.Attribute.parse(text)


# The conversions look into these. Any attribute does for the others.
STAND_INS = {
    "api_version": stand_in("#vhlo<api_version_v1 API_VERSION_ORIGINAL>"),
    "backend_config": stand_in('#vhlo.string_v1<"">'),
    "result_accuracy": stand_in(
        "#vhlo.result_accuracy_v1<atol = 0.0, rtol = 0.0, ulps = 1, mode = #vhlo<result_accuracy_mode_v1 TOLERANCE>>"
    ),
}

main()
