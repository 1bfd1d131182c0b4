//! Makes a module of a graph and of the functions that it uses.

mod body;
mod boundary;
mod library;
mod node;
mod order;
mod result_types;
mod saved_model;
mod unknown_ops;
mod variables;
mod wiring;

use crate::{Format, GraphFile, versions};
use atoll_dialect_tf::keys;
use atoll_ir_core::Registry;
use atoll_ir_core::prelude::*;
use atoll_proto::{MetaGraphDef, OpDef};
use library::Library;

/// Which part of a graph becomes the entry function. By default all of it does, with no arguments
/// or results, as in `tf-mlir-translate`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The tensors that become arguments.
    pub feeds: Vec<Feed>,
    /// The tensors that become results, each as `node` or `node:1`.
    pub fetches: Vec<String>,
    /// The nodes that must run.
    pub control_outputs: Vec<String>,
    /// Whether `_Arg` and `_Retval` nodes give the arguments and results.
    pub as_function: bool,
    /// Whether to leave out the nodes that no fetch or control output needs.
    pub prune: bool,
    /// Whether to work out what is not given above. Arguments are then the `_Arg` nodes, the inputs
    /// of a signature, or the placeholders; results are the `_Retval` nodes, the outputs of the
    /// signature, or the tensors that nothing reads; control outputs are the stateful nodes.
    /// Functions then keep their names, where TensorFlow adds a digit.
    pub infer: bool,
    /// The tags of the MetaGraph to read, if a SavedModel has several.
    pub tags: Vec<String>,
    /// The signature to read, if there are several.
    pub signature: Option<String>,
}

/// A tensor that becomes an argument.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Feed {
    /// `node` or `node:1`.
    pub tensor: String,
    /// Its element type, if not the one that the node gives.
    pub element: Option<Type>,
    /// Its sizes, or `None` for any rank.
    pub shape: Option<Vec<i64>>,
}

impl Feed {
    /// A feed of any shape, with the element type that the node gives.
    pub fn new(tensor: impl Into<String>) -> Feed {
        Feed { tensor: tensor.into(), element: None, shape: None }
    }

    /// The feeds that `tf-mlir-translate`'s three flags describe, such as `a,b`, `DT_INT32,DT_FLOAT`
    /// and `8,?:*`. Types may be left out. A shape that is left out is that of a scalar.
    pub fn parse_list(
        tensors: &str,
        types: &str,
        shapes: &str,
    ) -> std::result::Result<Vec<Feed>, String> {
        boundary::flags::parse_feeds(tensors, types, shapes)
    }
}

/// How a graph takes and gives its tensors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Boundary {
    /// Through `_Arg` and `_Retval` nodes, as a function does.
    #[default]
    Arguments,
    /// Through placeholders and the names of nodes, as a session does.
    Placeholders,
}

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
        [function] if file.format() == Format::Function => {
            build_module(meta, options, registry, |module, library| {
                module.add(library.import_as_main(function)?);
                Ok(Boundary::Arguments)
            })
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
    build_module(meta, options, registry, |module, library| {
        add_entry(module, meta, library, options)
    })
}

/// A module of what `add_entry` adds, and of the functions that this uses.
fn build_module<'g>(
    meta: &'g MetaGraphDef,
    options: &ImportOptions,
    registry: &Registry,
    add_entry: impl FnOnce(&mut Module, &mut Library<'g>) -> Result<Boundary>,
) -> Result<Imported> {
    versions::check(&meta.graph_def.versions)?;
    let mut library = Library::new(meta, options.infer);
    let mut module = Module::new(registry, Loc::Unknown);
    module.set_attr(keys::VERSIONS, versions::to_attr(&meta.graph_def.versions));
    let boundary = add_entry(&mut module, &mut library)?;
    while let Some(function) = library.next_function()? {
        module.add(function);
    }
    Ok(Imported { module, boundary, op_defs: library.custom_op_defs() })
}

fn add_entry<'g>(
    module: &mut Module,
    meta: &'g MetaGraphDef,
    library: &mut Library<'g>,
    options: &ImportOptions,
) -> Result<Boundary> {
    let is_given = options.as_function || !options.feeds.is_empty() || !options.fetches.is_empty();
    if !is_given && saved_model::add_signature(module, meta, library, options)? {
        return Ok(Boundary::Placeholders);
    }
    let (function, boundary) =
        boundary::import_graph("main", &meta.graph_def.node, library, options)?;
    module.add(function);
    Ok(boundary)
}

/// An error about the node called `name`.
fn error_at(name: &str, message: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Loc::named(name, Loc::Unknown), format!("node `{name}` {message}"))
}
