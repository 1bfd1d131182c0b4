//! Makes a module of a file: a function of each subgraph, and attributes of all the rest.

mod constants;
mod literal;
mod order;
mod signatures;
mod source;
mod subgraph;
mod types;

use super::decode::{Decoded, decode};
use super::metadata::{self, CONTROL_EDGES, DEBUG_METADATA, MEMORY_PLAN, PLACEMENT};
use super::record::{Outcome, Record};
use crate::keys;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Registry, intern};
use source::Source;
use subgraph::Importer;

/// How much of a file its module says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// All that is needed to write it again. What TensorFlow has no attribute for, such as the
    /// version of an op, gets one that starts with `tfl.`.
    Whole,
    /// What TensorFlow's importer makes of it, which also folds the ops that do nothing.
    Literal,
}

/// Reads a `.tflite` file, whose weights the module then shares. `registry` must have the dialects
/// of [`registry`](crate::registry()). The module is not verified yet, and may hold warnings.
pub fn import(file: bytes::Bytes, reading: Reading, registry: &Registry) -> Result<Module> {
    read(&file, reading == Reading::Literal, registry)
        .map_err(|fault| Diagnostic::error(Loc::Unknown, fault))
}

fn read(file: &bytes::Bytes, is_literal: bool, registry: &Registry) -> Outcome<Module> {
    let Decoded { mut model, newer } = decode(file)?;
    let mut module = Module::new(registry, Loc::Unknown);
    if is_literal {
        for change in literal::misread(&mut model) {
            warn(
                &mut module,
                format!(
                    "as in TensorFlow, {change}, so this module computes something else than the file"
                ),
            );
        }
    }
    let source = Source::new(file, &model, is_literal)?;
    describe(&mut module, &source)?;
    if let Some(table) = newer {
        warn(
            &mut module,
            format!("a `{table}` has a field that is newer than TensorFlow 2.21, and is left out"),
        );
    }
    let mut functions = Importer::new(&source).functions()?;
    signatures::read(&source, &mut functions, &mut module)?;
    for mut function in functions.into_iter().flatten() {
        if is_literal {
            literal::finish(&mut function, registry);
        }
        module.add(function);
    }
    Ok(module)
}

/// Gives `module` the attributes that are about the whole file.
fn describe(module: &mut Module, source: &Source<'_>) -> Outcome {
    let model = source.model;
    module.set_attr(keys::SCHEMA_VERSION, Attr::int(model.int("version"), Type::I32));
    if !model.bytes("description").is_empty() {
        module.set_attr(keys::DESCRIPTION, model.text("description"));
    }
    let mut entries = Vec::new();
    for (name, content) in &source.metadata {
        match name.as_str() {
            CONTROL_EDGES | "" => {}
            DEBUG_METADATA if source.is_literal => {}
            PLACEMENT if !source.is_literal => {}
            MEMORY_PLAN if !source.is_literal => {
                warn(
                    module,
                    format!(
                        "`{MEMORY_PLAN}` is left out, since writing gives the tensors other numbers"
                    ),
                );
            }
            _ => entries.push((intern(name), Attr::string(&content[..]))),
        }
    }
    if !entries.is_empty() {
        module.set_attr(keys::METADATA, Dict::from_entries(entries));
    }
    if source.is_literal {
        return Ok(());
    }
    if model.many("buffers").iter().any(|buffer: &Record| source::is_outside(buffer.int("offset")))
    {
        module.set_attr(keys::USE_BUFFER_OFFSET, true);
    }
    if let Some(archive) = metadata::read_archive(source.file)? {
        module.set_attr(keys::ASSOCIATED_FILES, Attr::string(archive));
    }
    Ok(())
}

fn warn(module: &mut Module, text: String) {
    module.top_mut().warn(Diagnostic::error(Loc::Unknown, text));
}
