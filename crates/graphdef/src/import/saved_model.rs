//! Makes an exported function of each signature, and a session initializer of the init op.

use super::entry::{Entry, Subgraphs, sort_functions, warn_of_unknown};
use super::function::import_function;
use super::library::Library;
use super::options::ImportOptions;
use super::variables;
use crate::keys::ORIGINAL_NAME;
use crate::meta::{FUNCTION_METHOD, asset_tensors, chosen_signature, init_ops, signatures};
use crate::value;
use atoll_dialect_tf::keys;
use atoll_dialect_tf::saved_model::{Asset, SEMANTICS, SessionInitializer};
use atoll_dialect_tf::signature::{Arg, Signature};
use atoll_ir_core::prelude::*;
use atoll_proto::DataType::DT_RESOURCE;
use atoll_proto::{MetaGraphDef, NodeDef, SignatureTensor, split_port};

const INITIALIZER: &str = "__tf_saved_model_session_initializer";

/// Adds the initializer, and the chosen signature or else all. Returns false, and adds nothing,
/// for a graph of TensorFlow 1 that has none.
pub(super) fn add_signatures(
    module: &mut Module,
    meta: &MetaGraphDef,
    library: &mut Library<'_>,
    options: &ImportOptions,
) -> Result<bool> {
    let chosen = match &options.signature {
        Some(name) => Vec::from_iter(chosen_signature(meta, Some(name))?),
        None => signatures(meta).collect(),
    };
    // All else in the graph of TensorFlow 2 is there to save and to restore.
    if chosen.is_empty() && !meta.object_graph_def.is_set() {
        return Ok(false);
    }
    let graph = Subgraphs::of(&meta.graph_def.node)?;
    let mut entries = vec![Entry::initializer(INITIALIZER, INITIALIZER, init_ops(meta))];
    for (name, signature) in chosen {
        let mut entry =
            Entry::signature(name, signature.input_tensors(), signature.output_tensors(), &graph);
        entry.part.control_outputs.extend_from_slice(&options.control_outputs);
        if let Some(function) = signature.method_name.strip_prefix(FUNCTION_METHOD) {
            entry.attrs = entry.attrs.with(ORIGINAL_NAME, function);
        }
        entries.push(entry);
    }
    for entry in &entries {
        library.reserve(entry.symbol());
    }
    // All entries must agree on which variables are resources.
    let fetches = Vec::from_iter(entries.iter().flat_map(|it| &it.part.fetches).cloned());
    let nodes =
        variables::to_resources(graph.needed_by(entries.iter().flat_map(Entry::roots)), &fetches);
    let graph = Subgraphs::of(&nodes)?;

    let assets = start_model(module, meta, &[INITIALIZER.into()]);
    let assets: HashMap<_, _> = assets.iter().map(|it| (split_port(&it.0).0, it)).collect();
    for mut entry in entries {
        let nodes = graph.needed_by(entry.roots());
        for &(tensor, symbol) in nodes.iter().filter_map(|node| assets.get(&*node.name)) {
            if entry.part.feeds.iter().all(|feed| split_port(&feed.tensor) != split_port(tensor)) {
                entry.bind(tensor, symbol);
            }
        }
        module.add(entry.import(&nodes, library)?);
    }
    Ok(true)
}

/// Adds the signatures with these `names`, or all, with the names and the order that TensorFlow gives
/// to things. Also adds the functions that they use.
pub(super) fn add_as_tensorflow(
    module: &mut Module,
    meta: &MetaGraphDef,
    library: &mut Library<'_>,
    names: &[String],
) -> Result {
    let graph = Subgraphs::of(&meta.graph_def.node)?;
    let init = init_ops(meta);
    for name in signatures(meta).map(|(name, _)| name).chain(init.iter().map(String::as_str)) {
        library.reserve(name);
    }
    warn_of_unknown(module, names, &signatures(meta).map(|(name, _)| name).collect());
    for (name, signature) in signatures(meta) {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            let [inputs, outputs] =
                [signature.input_tensors(), signature.output_tensors()].map(by_fingerprint);
            let entry = Entry::signature(name, inputs, outputs, &graph);
            let nodes = with_shared_names(graph.needed_by(entry.roots()));
            module.add(entry.import(&nodes, library)?);
        }
    }
    while let Some((symbol, function)) = library.next_function() {
        let mut ir = import_function(symbol, function, library)?;
        ir.set_attr(ir.root(), ORIGINAL_NAME, function.name());
        module.add(ir);
    }

    let symbol = init.first().map(|first| module.unique_name(&first.as_str().into()));
    let assets = start_model(module, meta, symbol.as_slice());
    if let Some(symbol) = symbol {
        let mut entry =
            Entry::initializer(&symbol.to_string(), &format!("{INITIALIZER}_{symbol}"), init);
        for (tensor, asset) in &assets {
            entry.bind(tensor, asset);
        }
        let nodes = with_shared_names(graph.needed_by(entry.roots()));
        let mut ir = entry.import(&nodes, library)?;
        ir.remove_attr(ir.root(), keys::ENTRY_FUNCTION);
        module.add(ir);
    }
    while let Some((symbol, function)) = library.next_function() {
        module.add(import_function(symbol, function, library)?);
    }
    copy_shared_callers(module);
    sort_functions(module);
    Ok(())
}

/// Spells out the name of each resource that is shared under that of its node.
fn with_shared_names(mut nodes: Vec<NodeDef>) -> Vec<NodeDef> {
    let is_resource = |arg: Arg| arg.data_type() == Some(DT_RESOURCE as i32);
    for node in &mut nodes {
        let Some(op) = Signature::find(&node.op) else { continue };
        let get = |key: &str| match node.attr.get(key) {
            Some(given) => value::read(given).ok(),
            None => op.attr(key)?.default(),
        };
        if (node.op == "VariableV2" || op.outputs().any(is_resource))
            && get(keys::SHARED_NAME) == Some("".into())
            && get("use_node_name_sharing") != Some(false.into())
        {
            let name = value::write(&node.name.as_str().into()).unwrap_or_default();
            node.attr.insert(keys::SHARED_NAME.into(), name);
        }
    }
    nodes
}

/// TensorFlow reads each signature by itself, so a function that several need is there more than once.
/// The copies are dead, but until they are erased their calls keep shapes from reaching the callees.
fn copy_shared_callers(module: &mut Module) {
    let graph = CallGraph::of_references(module);
    let (mut last_entry, mut shared) = (HashMap::new(), IndexSet::default());
    for (entry, _) in module.bodies().filter(|(_, ir)| ir.visibility() == Visibility::Public) {
        let mut worklist = vec![entry];
        while let Some(func) = worklist.pop() {
            let is_news = match last_entry.insert(func, entry) {
                Some(other) => other != entry && shared.insert(func),
                None => true,
            };
            if is_news {
                worklist.extend(graph.callees(func));
            }
        }
    }
    for &func in shared.iter().filter(|&&func| !graph.callees(func).is_empty()) {
        module.add(module[func].clone());
    }
}

/// Marks the module, and adds the list of `initializers` and the assets. Returns the tensor and the
/// symbol of each asset.
fn start_model(
    module: &mut Module,
    meta: &MetaGraphDef,
    initializers: &[Bytes],
) -> Vec<(String, Bytes)> {
    module.set_attr(SEMANTICS, Attr::Unit);
    let block = module.block();
    let b = &mut module.top_mut().at_end(block);
    SessionInitializer::build(b, initializers);
    let mut assets = Vec::from_iter(asset_tensors(meta).into_iter().enumerate());
    let symbol =
        |index: usize, file: &str| Bytes::from(format!("__tf_saved_model_asset{index}_{file}"));
    let bound = assets
        .iter()
        .map(|(index, (tensor, file))| (tensor.clone(), symbol(*index, file)))
        .collect();
    assets.sort_by(|(_, (_, a)), (_, (_, b))| a.cmp(b));
    for (index, (_, file)) in assets {
        Asset::build(b, &symbol(index, &file), &format!("assets/{file}").into());
    }
    bound
}

fn by_fingerprint(mut tensors: Vec<SignatureTensor<'_>>) -> Vec<SignatureTensor<'_>> {
    tensors.sort_by_cached_key(|tensor| farmhash::fingerprint64(tensor.key.as_bytes()));
    tensors
}
