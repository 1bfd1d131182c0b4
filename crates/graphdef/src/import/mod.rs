//! Makes a module of a graph and of the functions that it uses.

mod body;
mod ends;
pub(crate) mod entry;
mod error;
mod feed;
mod function;
mod graph;
mod infer;
mod kind;
mod library;
mod node;
mod object_graph;
pub(crate) mod options;
mod order;
mod prototype;
mod result_types;
mod saved_model;
mod shapes;
mod unknown_ops;
pub(crate) mod variables;
mod wiring;

pub use feed::Feed;
pub use options::{Boundary, ImportOptions};

use crate::checkpoint::Checkpoint;
use crate::file::GraphFile;
use crate::versions;
use atoll_dialect_tf::keys;
use atoll_ir_core::Registry;
use atoll_ir_core::prelude::*;
use atoll_proto::{Format, FunctionDef, MetaGraphDef, NodeDef, OpDef};
use library::Library;

/// What [`import`] makes.
#[non_exhaustive]
pub struct Imported {
    /// The module, not yet verified.
    pub module: Module,
    /// The kind of graph that was read, for writing the same kind.
    pub boundary: Boundary,
    /// The ops that the file declares and TensorFlow's registry lacks, for writing them back.
    pub op_defs: Vec<OpDef>,
}

/// Makes a module of `file`. A FunctionDef becomes `@main`. `registry` needs the `tf` and
/// `tf_executor` dialects.
pub fn import(file: &GraphFile, options: &ImportOptions, registry: &Registry) -> Result<Imported> {
    let meta = file.meta_graph(&options.tags)?;
    match &meta.graph_def.library.function[..] {
        [only] if file.format() == Format::Function => {
            let (mut module, mut library) = start(meta, options, registry)?;
            library.define(only, "main");
            module.add(function::import_as_entry("main", only, &[], &mut library)?);
            finish(module, library, Boundary::Arguments)
        }
        _ => import_meta_graph(meta, options, registry),
    }
}

/// [`import`] for a MetaGraph that has been chosen or made. `options.tags` has no effect.
pub fn import_meta_graph(
    meta: &MetaGraphDef,
    options: &ImportOptions,
    registry: &Registry,
) -> Result<Imported> {
    let (mut module, mut library) = start(meta, options, registry)?;
    if !options.gives_boundary()
        && saved_model::add_signatures(&mut module, meta, &mut library, options)?
    {
        return finish(module, library, Boundary::Placeholders);
    }
    let (main, boundary) =
        graph::import_graph("main", &meta.graph_def.node, &mut library, options)?;
    module.add(main);
    finish(module, library, boundary)
}

/// The signatures of `meta` as TensorFlow's `--savedmodel-signaturedefs-to-mlir` reads them, before
/// its passes have run and its variables have values. With no `names`, all are there.
pub fn import_signatures(
    meta: &MetaGraphDef,
    names: &[String],
    registry: &Registry,
) -> Result<Module> {
    let (mut module, mut library) = start(meta, &ImportOptions::default(), registry)?;
    saved_model::add_as_tensorflow(&mut module, meta, &mut library, names)?;
    Ok(module)
}

/// The variables, constants and functions of `meta` as `--savedmodel-objectgraph-to-mlir` reads them.
/// Those with one of `names` are exported, or all if there are none.
pub fn import_object_graph(
    meta: &MetaGraphDef,
    checkpoint: Option<&Checkpoint>,
    names: &[String],
    registry: &Registry,
) -> Result<Module> {
    let (mut module, mut library) = start(meta, &ImportOptions::default(), registry)?;
    object_graph::add(&mut module, meta, &mut library, checkpoint, names)?;
    Ok(module)
}

/// A module with each of `functions` as an entry function of its own name, and with the types that
/// are given for its last arguments. What they call is a private copy.
pub(crate) fn import_functions(
    meta: &MetaGraphDef,
    functions: &[(&FunctionDef, Vec<Option<Type>>)],
    registry: &Registry,
) -> Result<Imported> {
    let keeping_names = ImportOptions { infer: true, ..ImportOptions::default() };
    let (mut module, mut library) = start(meta, &keeping_names, registry)?;
    for (function, _) in functions {
        library.reserve(function.name());
    }
    for (function, bound) in functions {
        module.add(function::import_as_entry(function.name(), function, bound, &mut library)?);
    }
    finish(module, library, Boundary::Arguments)
}

/// A module with an entry function for each of `graphs`: its name, its nodes, and which part of those
/// it takes. They use the functions of `meta`, which keep their names.
pub(crate) fn import_graphs<'a>(
    meta: &MetaGraphDef,
    graphs: impl IntoIterator<Item = (&'a str, &'a [NodeDef], &'a ImportOptions)>,
    registry: &Registry,
) -> Result<Imported> {
    let keeping_names = ImportOptions { infer: true, ..ImportOptions::default() };
    let (mut module, mut library) = start(meta, &keeping_names, registry)?;
    for (name, nodes, options) in graphs {
        module.add(graph::import_graph(name, nodes, &mut library, options)?.0);
    }
    finish(module, library, Boundary::Placeholders)
}

/// An empty module for `meta`.
fn start<'g>(
    meta: &'g MetaGraphDef,
    options: &ImportOptions,
    registry: &Registry,
) -> Result<(Module, Library<'g>)> {
    versions::check(&meta.graph_def.versions)?;
    let mut module = Module::new(registry, Loc::Unknown);
    module.set_attr(keys::VERSIONS, versions::to_attr(&meta.graph_def.versions));
    Ok((module, Library::new(meta, options.infer)))
}

/// Adds the functions that `module` uses.
fn finish(mut module: Module, mut library: Library<'_>, boundary: Boundary) -> Result<Imported> {
    while let Some((symbol, next)) = library.next_function() {
        module.add(function::import_function(symbol, next, &mut library)?);
    }
    Ok(Imported { module, boundary, op_defs: library.custom_op_defs() })
}
