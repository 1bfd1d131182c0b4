//! `proto-codegen DESCRIPTOR_SET OUT_DIR FILE...`, which `scripts/proto_schema.py` runs.

use buffa_build::{Config, MapRepr, PointerRepr};

/// Fields that few of a file's many nodes have, and that should take no room in the others.
const RARE: [&str; 2] =
    [".tensorflow.NodeDef.experimental_debug_info", ".tensorflow.NodeDef.experimental_type"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [descriptors, out_dir, files @ ..] = &args[..] else {
        return Err("usage: proto-codegen DESCRIPTOR_SET OUT_DIR FILE...".into());
    };
    Config::new()
        .descriptor_set(descriptors)
        .files(files)
        .out_dir(out_dir)
        .extern_path(".atoll", "crate")
        .file_per_package(true)
        .idiomatic_imports(true)
        .idiomatic_enum_aliases(false)
        .generate_views(false)
        .generate_with_setters(false)
        .use_bytes_type()
        .map_type(MapRepr::BTreeMap)
        .box_type_in(PointerRepr::Box, &RARE)
        .compile()
}
