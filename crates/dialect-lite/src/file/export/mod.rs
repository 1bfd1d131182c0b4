//! Makes a file of a module: a subgraph of each function, and of each region that an op runs.

mod graph;
mod signatures;
mod subgraph;
mod tables;
mod tensors;

use super::encode::{Blob, LiteFile};
use super::metadata::{self, CONTROL_EDGES, PLACEMENT};
use super::record::{Datum, Record};
use crate::ops::While;
use crate::{keys, schema};
use atoll_ir_core::ops::func::Call;
use atoll_ir_core::prelude::*;
use graph::Subgraph;
use subgraph::{Exporter, only_call};

const SCHEMA_VERSION: i64 = 3;
/// A flatbuffer's offsets have 31 bits. With more weights than this, they are no part of it.
const MAX_INSIDE: usize = (2 << 30) - (128 << 20);
/// The most weights that are written, in GiB: Atoll reads no larger file.
const MAX_WEIGHTS: usize = 4;
/// The metadata by which tools know a file whose weights are outside.
const OUTSIDE: (&str, &str) = ("buffer_location", "outside flatbuffers");

/// The `.tflite` file for `module`, which must verify. Its first subgraph is `main`, or else the
/// first public function.
pub fn export(module: &Module) -> Result<LiteFile> {
    let mut exporter = Exporter::new(module);
    for func in roots(module) {
        exporter.function_index(func);
    }
    let signatures = signatures::of(module)?;
    let indices = Vec::from_iter(signatures.iter().map(|it| exporter.function_index(it.func)));
    let (subgraphs, tables) = exporter.finish()?;
    let signatures =
        signatures.iter().zip(indices).map(|(it, index)| it.record(index, &subgraphs[index]));
    let mut model = Record::new(&schema::MODEL).with("signature_defs", Vec::from_iter(signatures));

    let size = tables.blobs.iter().map(Blob::len).fold(0, usize::saturating_add);
    if size >= MAX_WEIGHTS << 30 {
        return Err(module.error(format!("its weights reach the limit of {MAX_WEIGHTS} GiB")));
    }
    let attrs = module.attrs();
    let is_outside =
        size > MAX_INSIDE || attrs.get(keys::USE_BUFFER_OFFSET) == Some(&Attr::Bool(true));
    let mut buffers = vec![Record::new(&schema::BUFFER)];
    for (index, blob) in tables.blobs.iter().enumerate() {
        let buffer = Record::new(&schema::BUFFER);
        buffers.push(if is_outside {
            buffer.with("offset", Datum::Blob(index)).with("size", blob.len())
        } else {
            buffer.with("data", Datum::Blob(index))
        });
    }
    let mut entries = Vec::new();
    for (name, content) in metadata(module, &subgraphs, is_outside)? {
        entries.push(
            Record::new(&schema::METADATA)
                .with("name", name.as_bytes())
                .with("buffer", buffers.len()),
        );
        buffers.push(Record::new(&schema::BUFFER).with("data", &content[..]));
    }
    let version = attrs.get(keys::SCHEMA_VERSION).and_then(Attr::as_int);
    model.set("version", version.unwrap_or(SCHEMA_VERSION));
    if let Some(description) = attrs.get(keys::DESCRIPTION).and_then(Attr::as_bytes) {
        model.set("description", &description[..]);
    }
    model.set("subgraphs", Vec::from_iter(subgraphs.into_iter().map(Subgraph::into_record)));
    model.set("metadata", entries);
    model.set("buffers", buffers);
    tables.write(&mut model);
    let archive = attrs.get(keys::ASSOCIATED_FILES).and_then(Attr::as_bytes).cloned();
    Ok(LiteFile::new(&model, tables.blobs.into_iter(), archive.unwrap_or_default()))
}

/// The functions that become subgraphs whether or not an op needs them: all but those that are
/// called, since a call is replaced by its callee's ops. A loop's own subgraphs keep their places.
fn roots(module: &Module) -> Vec<Func> {
    let mut called = HashSet::new();
    for (_, ir) in module.bodies() {
        for call in ir.snapshot::<Call>() {
            let is_loop = ir.parent_op(call).is_some_and(|parent| ir.isa::<While>(parent));
            let block = ir.parent_block(call).expect("a call is in a function");
            if !is_loop || only_call(ir, block, ir.args(block)) != Some(call) {
                called.insert(call.callee(ir).clone());
            }
        }
    }
    let is_public = |func: Func| module[func].visibility() == Visibility::Public;
    let mut roots = module.funcs();
    roots.retain(|&func| {
        !module[func].is_declaration()
            && (is_public(func) || !called.contains(module[func].func_name()))
    });
    let main = module.lookup("main").filter(|&func| is_public(func));
    let first = main.or_else(|| roots.iter().copied().find(|&func| is_public(func)));
    roots.sort_by_key(|&func| Some(func) != first);
    roots
}

fn metadata(
    module: &Module,
    subgraphs: &[Subgraph],
    is_outside: bool,
) -> Result<IndexMap<&'static str, Bytes>> {
    let mut entries = IndexMap::default();
    for (name, content) in
        module.attrs().get(keys::METADATA).and_then(Attr::as_dict).into_iter().flat_map(Dict::iter)
    {
        let error = || module.error(format!("needs a string as `{name}` in `{}`", keys::METADATA));
        entries.insert(name, content.as_bytes().ok_or_else(error)?.clone());
    }
    // These two number the operators, so only those that are made now are right.
    entries.retain(|name, _| ![CONTROL_EDGES, PLACEMENT].contains(name));
    if subgraphs.iter().any(|it| !it.edges.is_empty()) {
        let edges = Vec::from_iter(subgraphs.iter().map(|it| it.edges.clone()));
        entries.insert(CONTROL_EDGES, metadata::write_edges(&edges).into());
    }
    if subgraphs.iter().any(|it| !it.placement.is_empty()) {
        let placement = Vec::from_iter(subgraphs.iter().map(|it| it.placement.clone()));
        entries.insert(PLACEMENT, metadata::write_placement(&placement).into());
    }
    if is_outside {
        entries.entry(OUTSIDE.0).or_insert_with(|| OUTSIDE.1.into());
    }
    Ok(entries)
}
