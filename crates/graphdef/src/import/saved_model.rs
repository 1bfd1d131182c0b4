//! Makes an exported function of a signature, and a session initializer of the init op.

use super::library::Library;
use super::wiring::Wiring;
use super::{Feed, ImportOptions, boundary, variables};
use crate::file::choose;
use crate::value::read_shape;
use atoll_dialect_tf::saved_model::{
    EXPORTED_NAMES, INDEX_PATH, INITIALIZER_TYPE, SEMANTICS, SessionInitializer,
};
use atoll_ir_core::prelude::*;
use atoll_proto::{MetaGraphDef, NodeDef, SignatureDef, SignatureTensor, split_port};

const INIT_SIGNATURE: &str = "__saved_model_init_op";
/// The collections in which TensorFlow 1 names the init op.
const INIT_COLLECTIONS: [&str; 2] = ["saved_model_main_op", "legacy_init_op"];
const INITIALIZER: &str = "__tf_saved_model_session_initializer";

/// Adds the chosen signature and the initializer. Returns whether there is a signature.
pub(super) fn add_signature(
    module: &mut Module,
    meta: &MetaGraphDef,
    library: &mut Library<'_>,
    options: &ImportOptions,
) -> Result<bool> {
    let names = meta.signature_def.keys().filter(|name| *name != INIT_SIGNATURE);
    let names = Vec::from_iter(names.cloned());
    if names.is_empty() && options.signature.is_none() {
        return Ok(false);
    }
    let name = &names[choose("signature", "--signature", &names, options.signature.as_deref())?];
    let signature = &meta.signature_def[name];
    let init = meta.signature_def.get(INIT_SIGNATURE).map(SignatureDef::output_tensors);
    let mut init_ops = Vec::from_iter(init.iter().flatten().map(|output| output.name));
    for name in INIT_COLLECTIONS {
        if init_ops.is_empty() {
            init_ops.extend(meta.node_collection(name).iter().map(String::as_str));
        }
    }
    let init = ImportOptions {
        control_outputs: init_ops.iter().map(|op| split_port(op).0.to_owned()).collect(),
        prune: true,
        ..ImportOptions::default()
    };
    let entry = signature_options(signature, &options.control_outputs);
    let nodes = variables::to_resources(
        needed_nodes(&meta.graph_def.node, [&init, &entry])?,
        &entry.fetches,
    );

    library.reserve(INITIALIZER);
    library.reserve(name);
    module.set_attr(SEMANTICS, Attr::Unit);
    add_initializer(module, boundary::import_graph(INITIALIZER, &nodes, library, &init)?.0);
    let mut ir = boundary::import_graph(name, &nodes, library, &entry)?.0;
    let path = |key: &str| dict! { INDEX_PATH => Attr::array([key]) };
    ir.set_all_arg_attrs(
        distinct_inputs(signature).values().map(|input| path(&input.key)).collect(),
    );
    ir.set_all_result_attrs(
        signature.output_tensors().iter().map(|output| path(&output.key)).collect(),
    );
    ir.set_attr(ir.root(), EXPORTED_NAMES, Attr::array([name.as_str()]));
    module.add(ir);
    Ok(true)
}

/// Several keys may name one tensor, which can be fed only once.
fn distinct_inputs(signature: &SignatureDef) -> IndexMap<(&str, usize), SignatureTensor<'_>> {
    signature.input_tensors().into_iter().map(|input| (split_port(input.name), input)).collect()
}

fn signature_options(signature: &SignatureDef, control_outputs: &[String]) -> ImportOptions {
    let feeds = distinct_inputs(signature).into_values().map(|input| {
        let shape = input.shape.and_then(read_shape);
        Feed { shape: shape.map(|shape| shape.to_vec()), ..Feed::new(input.name) }
    });
    let fetches = signature.output_tensors().iter().map(|output| output.name.to_string()).collect();
    ImportOptions {
        feeds: feeds.collect(),
        fetches,
        control_outputs: control_outputs.to_vec(),
        prune: true,
        ..ImportOptions::default()
    }
}

fn needed_nodes(nodes: &[NodeDef], entries: [&ImportOptions; 2]) -> Result<Vec<NodeDef>> {
    let wiring = Wiring::new(nodes.iter())?;
    let names = entries.into_iter().flat_map(|entry| {
        entry
            .feeds
            .iter()
            .map(|feed| &feed.tensor)
            .chain(&entry.fetches)
            .chain(&entry.control_outputs)
    });
    let is_needed = wiring.needed_by(names.filter_map(|name| Some(wiring.edge(name)?.source)));
    Ok(nodes
        .iter()
        .zip(is_needed)
        .filter(|(_, is_needed)| *is_needed)
        .map(|(node, _)| node.clone())
        .collect())
}

fn add_initializer(module: &mut Module, mut ir: Body) {
    let block = module.block();
    SessionInitializer::build(&mut module.top_mut().at_end(block), &[INITIALIZER.into()]);
    ir.set_attr(ir.root(), EXPORTED_NAMES, Attr::array([INITIALIZER]));
    ir.set_attr(ir.root(), INITIALIZER_TYPE, "init_op");
    module.add(ir);
}
