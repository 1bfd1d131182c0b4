#!/usr/bin/env python3
"""Writes the table of `tf` ops from what tf-ref says of each.

Usage: op_table.py TF_REF [CACHE]
"""

import json
import re
import sys

from reference import Fact, Reference
from tables import SOURCE, write

TRAITS = {"IsTerminator": "TERMINATOR", "ConstantLike": "CONSTANT", "IsCommutative": "COMMUTATIVE"}
TF_TRAITS = {
    "AlwaysSpeculatableImplTrait": "SPECULATABLE",
    "AttrSizedOperandSegments": "OPERAND_SEGMENTS",
    "AttrSizedResultSegments": "RESULT_SEGMENTS",
    "CallOpInterface": "CALL",
    "InferTypeOpInterface": "INFERS_TYPES",
    "ResultsBroadcastableShape": "BROADCASTS",
    "SameOperandsAndResultElementType": "SAME_EXACT_ELEMENT_TYPE",
    "SameOperandsAndResultShape": "SAME_SHAPE",
    "TF::CannotDuplicate": "CANNOT_DUPLICATE",
    "TF::CwiseBinary": "CWISE_BINARY",
    "TF::CwiseUnary": "CWISE_UNARY",
    "TF::IsIdempotent": "IDEMPOTENT",
    "TF::IsInvolution": "INVOLUTION",
    "TF::LayoutAgnostic": "LAYOUT_AGNOSTIC",
    "TF::NoConstantFold": "NO_CONSTANT_FOLD",
    "TF::OperandsSameAsResultsTypeOrRef": "OPERANDS_MATCH_RESULT",
    "TF::SameOperandsAndResultElementTypeResolveRef": "SAME_ELEMENT_TYPE",
    "TF::SameOperandsAndResultTypeResolveRef": "SAME_TYPE",
    "TF::UniqueResourceAllocation": "UNIQUE_RESOURCE_ALLOCATION",
}
ACCESSES = {"allocate": "Alloc", "free": "Free", "read": "Read", "write": "Write"}
# Their effects follow the number of their operands, so effects.rs works them out.
COMPUTED = {"tf.DeleteMultiDeviceIterator", "tf.TPUExecuteAndUpdateVariables", "tf.TPUReshardVariables"}


def main() -> None:
    with Reference(*sys.argv[1:]) as reference:
        rows = [row(fact, reference) for fact in reference.facts()]
    write(SOURCE / "table/ops.in", ["table! {\n", *rows, "}\n"])


def row(fact: Fact, reference: Reference) -> str:
    op, effects = fact["op"], fact["effects"]
    traits = " ".join(TRAITS[trait] for trait in fact["traits"] if trait in TRAITS)
    tf_traits = [TF_TRAITS[trait] for trait in fact["traits"] if trait not in TRAITS]
    tf_traits += ["COMPILED_BY_XLA"] if fact.get("xla") else []
    known = "NONE" if effects == [] else "UNKNOWN" if effects == "unknown" else "LISTED"
    listed = ", ".join(map(effect, effects)) if known == "LISTED" and op not in COMPUTED else ""
    properties = json.dumps(reference.properties(fact))
    return f"    {op[3:]} [{traits}] [{' '.join(tf_traits)}] {known} [{listed}] {properties};\n"


def effect(text: str) -> str:
    """`read TensorArray operand 0` becomes `Read TENSOR_ARRAY Operand 0`."""
    access, resource, *target = text.split()
    constant = re.sub(r"(?<=[A-Za-z])(?=[A-Z][a-z])", "_", resource).upper().lstrip("_")
    return f"{ACCESSES[access]} {constant} {' '.join(target).capitalize() or 'Any'}"


main()
