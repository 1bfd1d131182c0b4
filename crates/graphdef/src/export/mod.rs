//! Writes a module of graphs as a GraphDef.

mod attrs;
mod derived;
mod entry;
mod exporter;
mod function;
mod names;
mod nodes;
mod signature;

use crate::file::{GraphFile, choose};
use crate::import::Boundary;
use crate::keys::{GRADIENT, ORIGINAL_NAME};
use crate::versions;
use atoll_dialect_tf::keys;
use atoll_dialect_tf::saved_model::{INITIALIZER_TYPE, is_saved_model};
use atoll_ir_core::Item;
use atoll_ir_core::prelude::*;
use atoll_proto::{Format, FunctionDefLibrary, GradientDef, GraphDef, NodeDef, OpDef};
use exporter::Exporter;

/// What [`export`] writes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// The message around the graph. A MetaGraph or a SavedModel adds only `op_defs`.
    pub format: Format,
    /// What the arguments and results of the entry function become.
    pub boundary: Boundary,
    /// The ops that TensorFlow's registry lacks, as [`Imported`](crate::Imported) gives them.
    pub op_defs: Vec<OpDef>,
}

/// A file that holds `module`, which must have been verified.
///
/// The entry function gives the nodes: `@main`, or else the one exported signature. The other
/// functions give the library. Each must be one `tf_executor.graph` with one op in each island.
pub fn export(module: &Module, options: &ExportOptions) -> Result<GraphFile> {
    for item in module.items() {
        if let Item::Module(_, inner) = item {
            return Err(inner
                .error("a GraphDef cannot hold a nested module")
                .help("run --tf-dialect-to-executor-v1 first"));
        }
    }
    let versions = versions::from_attr(module.attrs().get(keys::VERSIONS).and_then(Attr::as_dict));
    let (library, versions) = (FunctionDefLibrary::default().into(), versions.into());
    let mut graph = GraphDef { library, versions, ..GraphDef::default() };
    let mut exporter = Exporter::new(module, &graph, &options.op_defs);
    let entry = entry_function(module)?;
    let is_function = options.format == Format::Function;
    if !is_function {
        graph.node = entry::export(&module[entry], options.boundary, &mut exporter)?;
    }
    let is_entry_in_library =
        is_function || module.bodies().any(|(_, ir)| module.referenced_funcs(ir).contains(&entry));
    for (func, ir) in module.bodies() {
        if func != entry || is_entry_in_library {
            add_function(graph.library.get_or_insert_default(), ir, &mut exporter)?;
        }
    }
    let mut file = GraphFile::from(graph).into_format(options.format, &[])?;
    if !options.op_defs.is_empty() {
        let info = file.meta_graphs_mut()[0].meta_info_def.get_or_insert_default();
        info.stripped_op_list.get_or_insert_default().op.clone_from(&options.op_defs);
    }
    Ok(file)
}

/// The nodes of each function in `entries`, with `_Arg` and `_Retval` nodes in order, and a library
/// of the other functions.
pub(crate) fn export_graphs<'a>(
    module: &Module,
    entries: impl IntoIterator<Item = &'a str>,
    op_defs: &[OpDef],
) -> Result<(Vec<Vec<NodeDef>>, FunctionDefLibrary)> {
    let mut exporter = Exporter::new(module, &GraphDef::default(), op_defs);
    let (mut graphs, mut exported) = (Vec::new(), HashSet::new());
    for name in entries {
        let func = module.lookup(name).ok_or_else(|| module.error(format!("`@{name}` is gone")))?;
        graphs.push(entry::export(&module[func], Boundary::Arguments, &mut exporter)?);
        exported.insert(func);
    }
    let mut library = FunctionDefLibrary::default();
    for (_, ir) in module.bodies().filter(|(func, _)| !exported.contains(func)) {
        add_function(&mut library, ir, &mut exporter)?;
    }
    Ok((graphs, library))
}

fn entry_function(module: &Module) -> Result<Func> {
    if let Some(main) = module.lookup("main") {
        return Ok(main);
    }
    let has = |func: Func, key| module[func].has_attr(module[func].root(), key);
    let mut entries = module.funcs();
    entries.retain(|&func| has(func, keys::ENTRY_FUNCTION) && !has(func, INITIALIZER_TYPE));
    // A signature comes before the other functions that a model exports.
    if entries.iter().any(|&func| !has(func, ORIGINAL_NAME)) {
        entries.retain(|&func| !has(func, ORIGINAL_NAME));
    }
    if entries.len() == 1 || entries.len() > 1 && is_saved_model(module) {
        let names = Vec::from_iter(entries.iter().map(|&it| module[it].func_name().to_string()));
        return Ok(entries[choose("signature", "--signature", &names, None)?]);
    }
    Err(module.error("there is no function `@main` to give the nodes of the graph"))
}

fn add_function(
    library: &mut FunctionDefLibrary,
    ir: &Body,
    exporter: &mut Exporter<'_>,
) -> Result {
    library.function.push(function::export(ir, exporter)?);
    if let Some(gradient) = ir.symbol_attr(ir.root(), GRADIENT) {
        library.gradient.push(GradientDef {
            function_name: ir.func_name().to_string(),
            gradient_func: gradient.to_string(),
            ..GradientDef::default()
        });
    }
    Ok(())
}
