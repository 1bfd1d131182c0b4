//! Graphs in the text format go in, and snapshots of what comes out are compared.

mod checkpoint;
mod export;
mod framing;
mod graph;
mod import;
mod round_trip;
mod saved_model;
mod to_cpu;

use atoll_graphdef::{GraphFile, ImportOptions, import};
use atoll_ir_core::{Module, Result};

/// A GraphDef in the text format. Each line is a node: `name Op inputs... | key=value | key=value`.
fn graph(lines: &str) -> String {
    let node = |line: &str| {
        let mut parts = line.split('|').map(str::trim);
        let mut words = parts.next().unwrap().split_whitespace();
        let mut node = format!("node {{ name: {:?} op: {:?}", words.next()?, words.next()?);
        node.extend(words.map(|input| format!(" input: {input:?}")));
        node.extend(parts.map(|attr| match attr.split_once('=').unwrap() {
            ("device", name) => format!(" device: {name:?}"),
            (key, "f32") => format!(" attr {{ key: {key:?} value {{ type: DT_FLOAT }} }}"),
            (key, value) => format!(" attr {{ key: {key:?} value {{ {value} }} }}"),
        }));
        Some(node + " }\n")
    };
    lines.lines().filter_map(node).collect()
}

fn imported(bytes: impl AsRef<[u8]>, options: &ImportOptions) -> Result<Module> {
    let file = GraphFile::read(bytes.as_ref().to_vec().into(), "test")?;
    let module = import(&file, options, &atoll_dialect_executor::registry())?.module;
    module.verify().map(|()| module)
}

fn inferring() -> ImportOptions {
    let mut options = ImportOptions::default();
    options.infer = true;
    options
}
