#!/usr/bin/env python3
"""Writes `crates/proto/src/generated` from the descriptors of TensorFlow's messages.

`schema.rs` lists the name, number and kind of every field, for the text format. The other files
hold the Rust types, which `buffa` makes of the same descriptors. The descriptors come from
TensorFlow's Python modules, and where it has no module, from its shared libraries. They hold names,
numbers and types, and no comments.

Run it with a Python that has TensorFlow, and with `cargo` on the path.
"""

import mmap
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf import descriptor_pb2, descriptor_pool, wrappers_pb2
from google.protobuf.internal.decoder import _DecodeVarint
from tensorflow.compiler.xla import xla_data_pb2
from tensorflow.core.framework import graph_debug_info_pb2, summary_pb2, variable_pb2
from tensorflow.core.protobuf import (
    control_flow_pb2,
    queue_runner_pb2,
    saved_model_pb2,
    saved_object_graph_pb2,
    struct_pb2,
    tensor_bundle_pb2,
    trackable_object_graph_pb2,
)
from tensorflow.core.protobuf.tpu import topology_pb2
from tensorflow.core.util.quantization import uniform_quant_ops_attr_pb2

SCRIPTS = Path(__file__).resolve().parent
GENERATED = SCRIPTS.parent / "crates/proto/src/generated"

# These get Rust types, and so does what they hold.
TYPED = [
    saved_model_pb2.SavedModel,
    control_flow_pb2.CondContextDef,
    control_flow_pb2.WhileContextDef,
    graph_debug_info_pb2.GraphDebugInfo,
    variable_pb2.VariableDef,
    saved_object_graph_pb2.SavedObject,
    struct_pb2.StructuredValue,
    tensor_bundle_pb2.BundleHeaderProto,
    tensor_bundle_pb2.BundleEntryProto,
    trackable_object_graph_pb2.TrackableObjectGraph,
    topology_pb2.TopologyProto,
    uniform_quant_ops_attr_pb2.UniformQuantizedConvolutionDimensionNumbersAttr,
    xla_data_pb2.ConvolutionDimensionNumbers,
    xla_data_pb2.DotDimensionNumbers,
    xla_data_pb2.GatherDimensionNumbers,
    xla_data_pb2.ScatterDimensionNumbers,
]

# This gets a Rust type too. TensorFlow has no Python module for it.
COMPILE_METADATA = "tensorflow/core/protobuf/tpu/compile_metadata.proto"

# What else an `Any` in a collection may hold. Only the text format needs to know these.
IN_ANY = [
    queue_runner_pb2.QueueRunnerDef,
    summary_pb2.Summary,
    wrappers_pb2.BoolValue,
    wrappers_pb2.BytesValue,
    wrappers_pb2.DoubleValue,
    wrappers_pb2.FloatValue,
    wrappers_pb2.Int32Value,
    wrappers_pb2.Int64Value,
    wrappers_pb2.StringValue,
    wrappers_pb2.UInt32Value,
    wrappers_pb2.UInt64Value,
]

# These stay encoded in the messages that hold them. One that is also in TYPED is decoded on demand.
OPAQUE = {
    "google.protobuf.Any",
    "google.protobuf.BoolValue",
    "tensorflow.FullTypeDef",
    "tensorflow.GraphDebugInfo",
    "tensorflow.ResourceHandleProto",
    "tensorflow.SavedObject",
    "tensorflow.StructuredValue",
    "tensorflow.TypeSpecProto",
    "tensorflow.VariantTensorDataProto",
    "xla.NamedShardingProto",
    "xla.OpMetadata",
    "xla.ShapeProto",
}
ATTR_VALUE = "tensorflow.AttrValue"

KINDS = {
    1: "Double",
    2: "Float",
    3: "Int64",
    4: "Uint64",
    5: "Int32",
    6: "Fixed64",
    7: "Fixed32",
    8: "Bool",
    9: "Str",
    12: "Bytes",
    13: "Uint32",
    18: "Sint64",
}


def main() -> None:
    typed = [message.DESCRIPTOR for message in TYPED]
    typed.append(linked_file(COMPILE_METADATA).message_types_by_name["TPUCompileMetadataProto"])
    write_schema(reachable(typed + [message.DESCRIPTOR for message in IN_ANY], set()))
    write_types(reachable(typed, OPAQUE - {message.full_name for message in typed}))


def linked_file(name: str) -> Any:
    """The descriptor of a `.proto` file, from TensorFlow's shared libraries if Python lacks it."""
    pool = descriptor_pool.Default()
    try:
        return pool.FindFileByName(name)
    except KeyError:
        encoded = find_in_libraries(name)
    for dependency in descriptor_pb2.FileDescriptorProto.FromString(encoded).dependency:
        linked_file(dependency)
    return pool.AddSerializedFile(encoded)


def find_in_libraries(name: str) -> bytes:
    """A linked descriptor starts with its file's name, and a zero byte follows its last field."""
    for library in sorted(Path(tf.__file__).parent.glob("libtensorflow_*.so*")):
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            start = end = data.find(bytes([0x0A, len(name)]) + name.encode() + b"\x12")
            if start < 0:
                continue
            while data[end]:
                tag, end = _DecodeVarint(data, end)
                value, end = _DecodeVarint(data, end)
                end += value if tag & 7 == 2 else 0
            return data[start:end]
    raise LookupError(name)


def reachable(roots: Iterable[Any], stop: set[str]) -> dict[str, Any]:
    """The descriptors of `roots` and of the messages and enums that they hold, by full name."""
    found: dict[str, Any] = {}
    pending = list(roots)
    while pending:
        item = pending.pop()
        if item is None or item.full_name in found or item.full_name in stop:
            continue
        found[item.full_name] = item
        pending += [field.message_type or field.enum_type for field in getattr(item, "fields", [])]
    return dict(sorted(found.items()))


def write_schema(items: dict[str, Any]) -> None:
    lines = ["// @generated by scripts/proto_schema.py. Do not edit."]
    messages = [item for item in items.values() if hasattr(item, "fields")]
    for item in items.values():
        lines += ["", *(message_table(item) if item in messages else enum_table(item))]
    lines += ["", "pub(crate) static MESSAGES: &[&MessageDef] = &["]
    lines += [f"    &{static_name(item)}," for item in messages if not is_map(item)]
    (GENERATED / "schema.rs").write_text("\n".join([*lines, "];", ""]))


def message_table(message: Any) -> Iterator[str]:
    name = static_name(message)
    yield f'pub(crate) static {name}: MessageDef = message("{message.full_name}", &['
    for field in sorted(message.fields, key=lambda field: field.number):
        yield f'    field({field.number}, "{field.name}", {kind(field)}, {label(field)}),'
    yield "]);"


def enum_table(enum: Any) -> Iterator[str]:
    yield f"static {static_name(enum)}: &[(i32, &str)] = &["
    yield from (f'    ({value.number}, "{value.name}"),' for value in enum.values)
    yield "];"


def static_name(item: Any) -> str:
    name = item.full_name.removeprefix("tensorflow.").removeprefix("google.protobuf.")
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return name.replace(".", "_").upper()


def kind(field: Any) -> str:
    if field.message_type:
        return f"Message(&{static_name(field.message_type)})"
    return f"Enum({static_name(field.enum_type)})" if field.enum_type else KINDS[field.type]


def label(field: Any) -> str:
    if field.is_repeated:
        return "Map" if field.message_type and is_map(field.message_type) else "Repeated"
    if field.containing_oneof:
        return f"Oneof({field.containing_oneof.index})"
    return "Explicit" if field.has_presence or is_map(field.containing_type) else "Implicit"


def is_map(message: Any) -> bool:
    return bool(message.GetOptions().map_entry)


def write_types(items: dict[str, Any]) -> None:
    files = descriptor_pb2.FileDescriptorSet()
    stand_ins = files.file.add(name="atoll.proto", package="atoll", syntax="proto3")
    stand_ins.message_type.add(name="EncodedAttr")
    stand_ins.message_type.add(name="Opaque")
    sources = {item.file.name: item.file for item in items.values()}
    for _, source in sorted(sources.items()):
        file = files.file.add()
        source.CopyToProto(file)
        for unused in ("dependency", "public_dependency", "options"):
            file.ClearField(unused)
        prune(file.package, file.message_type, file.enum_type, items)
    with tempfile.TemporaryDirectory() as folder:
        descriptors = Path(folder, "descriptors.pb")
        descriptors.write_bytes(files.SerializeToString())
        manifest = SCRIPTS / "proto_codegen/Cargo.toml"
        command = ["cargo", "run", "-q", "--manifest-path", str(manifest), "--"]
        subprocess.run([*command, str(descriptors), str(GENERATED), *sorted(sources)], check=True)


def prune(scope: str, messages: Any, enums: Any, items: dict[str, Any]) -> None:
    """Keeps the definitions that are among `items` or hold one, with stand-ins in their fields."""
    for definitions in (messages, enums):
        for index in reversed(range(len(definitions))):
            name = f"{scope}.{definitions[index].name}"
            if not any(item == name or item.startswith(f"{name}.") for item in items):
                del definitions[index]
    for message in messages:
        name = f"{scope}.{message.name}"
        if name not in items:
            message.ClearField("field")
            message.ClearField("oneof_decl")
        # Fields are written in the order of their declarations, and TensorFlow's is by number.
        message.field.sort(key=lambda field: field.number)
        for field in message.field:
            if field.type_name[1:] == ATTR_VALUE:
                field.type_name = ".atoll.EncodedAttr"
            elif field.type_name[1:] in OPAQUE:
                field.type_name = ".atoll.Opaque"
        prune(name, message.nested_type, message.enum_type, items)


if __name__ == "__main__":
    main()
