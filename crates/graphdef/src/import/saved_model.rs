//! Makes an exported function of a signature, and a session initializer of the init op.

use super::feed::Feed;
use super::graph::import_graph;
use super::library::Library;
use super::options::ImportOptions;
use super::variables;
use super::wiring::Wiring;
use crate::meta::{chosen_signature, init_ops};
use atoll_dialect_tf::saved_model::{
    EXPORTED_NAMES, INDEX_PATH, INITIALIZER_TYPE, SEMANTICS, SessionInitializer,
};
use atoll_ir_core::prelude::*;
use atoll_proto::{MetaGraphDef, NodeDef, SignatureDef, SignatureTensor, split_port};

const INITIALIZER: &str = "__tf_saved_model_session_initializer";

/// Adds the chosen signature and the initializer. Returns whether there is a signature.
pub(super) fn add_signature(
    module: &mut Module,
    meta: &MetaGraphDef,
    library: &mut Library<'_>,
    options: &ImportOptions,
) -> Result<bool> {
    let Some((name, signature)) = chosen_signature(meta, options.signature.as_deref())? else {
        return Ok(false);
    };
    let (inputs, outputs) = (distinct_inputs(signature), signature.output_tensors());

    let pruned = ImportOptions { prune: true, ..ImportOptions::default() };
    let init = ImportOptions { control_outputs: init_ops(meta), ..pruned.clone() };
    let entry = ImportOptions {
        feeds: inputs.iter().map(feed).collect(),
        fetches: outputs.iter().map(|output| output.name.to_owned()).collect(),
        control_outputs: options.control_outputs.clone(),
        ..pruned
    };
    let nodes = needed_nodes(&meta.graph_def.node, [&init, &entry])?;
    let nodes = variables::to_resources(nodes, &entry.fetches);

    library.reserve(INITIALIZER);
    library.reserve(name);
    module.set_attr(SEMANTICS, Attr::Unit);
    add_initializer(module, import_part(INITIALIZER, &nodes, library, &init)?);

    let mut ir = import_part(name, &nodes, library, &entry)?;
    let path = |tensor: &SignatureTensor<'_>| Attr::array([tensor.key.as_str()]);
    let args = ir.all_arg_attrs().into_iter().zip(&inputs);
    let args = args.map(|(attrs, input)| attrs.with(INDEX_PATH, path(input))).collect();
    ir.set_all_arg_attrs(args);
    ir.set_all_result_attrs(outputs.iter().map(|it| dict! { INDEX_PATH => path(it) }).collect());
    ir.set_attr(ir.root(), EXPORTED_NAMES, Attr::array([name]));
    module.add(ir);
    Ok(true)
}

/// Several keys may name one tensor, which can be fed only once.
fn distinct_inputs(signature: &SignatureDef) -> Vec<SignatureTensor<'_>> {
    let mut inputs = IndexMap::default();
    for input in signature.input_tensors() {
        inputs.insert(split_port(input.name), input);
    }
    inputs.into_values().collect()
}

fn feed(input: &SignatureTensor<'_>) -> Feed {
    let shape = input.shape.and_then(crate::value::read_shape);
    Feed { shape: shape.map(|sizes| sizes.to_vec()), ..Feed::new(input.name) }
}

/// The tensors and nodes that `part` names.
fn roots(part: &ImportOptions) -> impl Iterator<Item = &String> {
    part.feeds.iter().map(|feed| &feed.tensor).chain(&part.fetches).chain(&part.control_outputs)
}

fn needed_nodes(nodes: &[NodeDef], parts: [&ImportOptions; 2]) -> Result<Vec<NodeDef>> {
    let wiring = Wiring::new(nodes.iter())?;
    let edges = parts.into_iter().flat_map(roots).filter_map(|name| wiring.edge(name));
    let is_needed = wiring.needed_by(edges.map(|edge| edge.source));
    let needed = (0..nodes.len()).filter(|&index| is_needed[index]);
    Ok(needed.map(|index| nodes[index].clone()).collect())
}

/// Imports what `part` needs of `nodes`, which is nothing if it names none.
fn import_part(
    name: &str,
    nodes: &[NodeDef],
    library: &mut Library<'_>,
    part: &ImportOptions,
) -> Result<Body> {
    let nodes = if roots(part).next().is_some() { nodes } else { &[] };
    Ok(import_graph(name, nodes, library, part)?.0)
}

fn add_initializer(module: &mut Module, mut ir: Body) {
    let block = module.block();
    SessionInitializer::build(&mut module.top_mut().at_end(block), &[INITIALIZER.into()]);
    ir.set_attr(ir.root(), EXPORTED_NAMES, Attr::array([INITIALIZER]));
    ir.set_attr(ir.root(), INITIALIZER_TYPE, "init_op");
    module.add(ir);
}
