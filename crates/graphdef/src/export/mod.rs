//! Writes a module of graphs as a GraphDef.

mod derived;
mod entry;
mod function;
mod names;
mod nodes;

use crate::proto::{Graph, MetaGraph, SavedModel, Versions, encoded};
use crate::{Boundary, Encoding, Format};
use atoll_dialect_tf::keys;
use atoll_ir_core::Item;
use atoll_ir_core::prelude::*;
use nodes::Exporter;

/// What [`export`] writes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// The message around the graph. A MetaGraph or a SavedModel holds nothing else.
    pub format: Format,
    /// Binary or text.
    pub encoding: Encoding,
    /// What the arguments and results of the entry function become.
    pub boundary: Boundary,
}

/// The graph version of the TensorFlow that this follows, for a module that gives none.
const PRODUCER: i32 = 2474;

/// The content of a file that holds `module`, which must have been verified.
///
/// The entry function gives the nodes: `@main`, or else the one exported signature. The other
/// functions give the library. Each must be one `tf_executor.graph` with one op in each island.
pub fn export(module: &Module, options: &ExportOptions) -> Result<Vec<u8>> {
    if let Some(Item::Module(_, inner)) =
        module.items().find(|item| matches!(item, Item::Module(..)))
    {
        return Err(inner
            .error("a GraphDef cannot hold a nested module")
            .help("run --tf-dialect-to-executor-v1 first"));
    }
    let mut graph = Graph { versions: versions(module), ..Graph::default() };
    let mut exporter = Exporter::new(module, &graph);
    let entry = entry_function(module)?;
    graph.nodes = entry::export(&module[entry], options.boundary, &mut exporter)?;
    let is_entry_called =
        module.bodies().any(|(_, ir)| module.referenced_funcs(ir).contains(&entry));
    for (_, ir) in module.bodies().filter(|&(func, _)| func != entry || is_entry_called) {
        graph.functions.push(function::export(ir, &mut exporter)?);
        if let Some(gradient) = ir.symbol_attr(ir.root(), crate::GRADIENT) {
            graph.gradients.push((ir.func_name().to_str_lossy(), gradient.to_str_lossy()));
        }
    }
    let model = SavedModel {
        meta_graphs: vec![MetaGraph { graph, ..MetaGraph::default() }],
        rest: Vec::new(),
    };
    options.format.encode(encoded(|w| model.encode(w, options.format)), options.encoding)
}

fn entry_function(module: &Module) -> Result<Func> {
    let is_signature = |ir: &Body| {
        ir.has_attr(ir.root(), keys::ENTRY_FUNCTION)
            && !ir.has_attr(ir.root(), "tf_saved_model.initializer_type")
    };
    let signatures =
        Vec::from_iter(module.bodies().filter(|(_, ir)| is_signature(ir)).map(|(func, _)| func));
    let only = (signatures.len() == 1).then(|| signatures[0]);
    module
        .lookup("main")
        .or(only)
        .ok_or_else(|| module.error("there is no function `@main` to give the nodes of the graph"))
}

fn versions(module: &Module) -> Versions {
    let given = module.attrs().get(keys::VERSIONS).and_then(Attr::as_dict);
    let Some(given) = given else { return Versions { producer: PRODUCER, ..Versions::default() } };
    let number = |key| given.get(key).and_then(Attr::as_int).unwrap_or(0) as i32;
    let bad = given.get("bad_consumers").and_then(Attr::to_ints).unwrap_or_default();
    Versions {
        producer: number("producer"),
        min_consumer: number("min_consumer"),
        bad_consumers: bad.into_iter().map(|bad| bad as i32).collect(),
    }
}
