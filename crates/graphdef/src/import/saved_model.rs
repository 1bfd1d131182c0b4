//! Makes an exported function of a signature, and a session initializer of the init op.

use super::library::Library;
use super::wiring::Wiring;
use super::{Feed, ImportOptions, boundary, variables};
use crate::Format;
use crate::proto::{MetaGraph, Node, SavedModel, SignatureDef, TensorInfo, split_port};
use crate::value::read_shape;
use atoll_dialect_tf::saved_model::{
    EXPORTED_NAMES, INDEX_PATH, INITIALIZER_TYPE, SEMANTICS, SessionInitializer,
};
use atoll_ir_core::prelude::*;

const INIT_SIGNATURE: &str = "__saved_model_init_op";
/// The collections in which TensorFlow 1 names the init op.
const INIT_COLLECTIONS: [&str; 2] = ["saved_model_main_op", "legacy_init_op"];
const INITIALIZER: &str = "__tf_saved_model_session_initializer";

pub(super) fn choose_meta_graph<'m, 'a>(
    model: &'m SavedModel<'a>,
    tags: &[String],
) -> Result<&'m MetaGraph<'a>> {
    let joined = |mut tags: Vec<String>| {
        tags.sort();
        tags.join(",")
    };
    let tags_of = |meta: &MetaGraph<'_>| {
        joined(meta.tags().unwrap_or_default().into_iter().map(String::from).collect())
    };
    let choices = Vec::from_iter(model.meta_graphs.iter().map(tags_of));
    let wanted = (!tags.is_empty()).then(|| joined(tags.to_vec()));
    choose("MetaGraph", "--tags", &choices, wanted.as_deref())
        .map(|index| &model.meta_graphs[index])
}

/// The index of `wanted` among the `choices`, or of the only one.
fn choose(what: &str, flag: &str, choices: &[String], wanted: Option<&str>) -> Result<usize> {
    let problem = match (
        wanted,
        choices.iter().position(|choice| wanted.is_none_or(|wanted| choice == wanted)),
    ) {
        (Some(_), Some(index)) => return Ok(index),
        (None, Some(index)) if choices.len() == 1 => return Ok(index),
        (None, Some(_)) => format!("the model has {} {what}s", choices.len()),
        (Some(wanted), None) => format!("the model has no {what} for `{wanted}`"),
        (None, None) => format!("the model has no {what}"),
    };
    let error = Diagnostic::error(Loc::Unknown, problem);
    let listed: String = choices.iter().map(|choice| format!("\n{flag} {choice}")).collect();
    Err(if choices.is_empty() { error } else { error.help(format!("choose one:{listed}")) })
}

/// Adds the chosen signature and the initializer. Returns whether there is a signature.
pub(super) fn add_signature(
    module: &mut Module,
    meta: &MetaGraph<'_>,
    library: &mut Library<'_>,
    options: &ImportOptions,
) -> Result<bool> {
    let damaged = |error| Format::MetaGraph.damaged(error);
    let (init, signatures): (Vec<_>, Vec<_>) = meta
        .signatures()
        .map_err(damaged)?
        .into_iter()
        .partition(|signature| signature.name == INIT_SIGNATURE);
    if signatures.is_empty() && options.signature.is_none() {
        return Ok(false);
    }
    let names = Vec::from_iter(signatures.iter().map(|signature| signature.name.to_string()));
    let signature =
        &signatures[choose("signature", "--signature", &names, options.signature.as_deref())?];
    let mut init_ops = Vec::from_iter(
        init.iter().flat_map(|init| &init.outputs).map(|output| output.name.clone()),
    );
    for name in INIT_COLLECTIONS {
        if init_ops.is_empty() {
            init_ops = meta.collection(name).map_err(damaged)?;
        }
    }
    let init = ImportOptions {
        control_outputs: init_ops.iter().map(|op| split_port(op).0.to_owned()).collect(),
        prune: true,
        ..ImportOptions::default()
    };
    let entry = signature_options(signature, &options.control_outputs);
    let nodes =
        variables::to_resources(needed_nodes(&meta.graph.nodes, [&init, &entry])?, &entry.fetches);

    [INITIALIZER, &signature.name].into_iter().for_each(|name| library.reserve(name));
    module.set_attr(SEMANTICS, Attr::Unit);
    add_initializer(module, boundary::import_graph(INITIALIZER, &nodes, library, &init)?.0);
    let mut ir = boundary::import_graph(&signature.name, &nodes, library, &entry)?.0;
    let path = |key: &str| dict! { INDEX_PATH => Attr::array([key]) };
    ir.set_all_arg_attrs(
        distinct_inputs(signature).values().map(|input| path(&input.key)).collect(),
    );
    ir.set_all_result_attrs(signature.outputs.iter().map(|output| path(&output.key)).collect());
    ir.set_attr(ir.root(), EXPORTED_NAMES, Attr::array([&*signature.name]));
    module.add(ir);
    Ok(true)
}

/// Several keys may name one tensor, which can be fed only once.
fn distinct_inputs<'s, 'a>(
    signature: &'s SignatureDef<'a>,
) -> IndexMap<(&'s str, usize), &'s TensorInfo<'a>> {
    signature.inputs.iter().map(|input| (split_port(&input.name), input)).collect()
}

fn signature_options(signature: &SignatureDef<'_>, control_outputs: &[String]) -> ImportOptions {
    let feeds = distinct_inputs(signature).into_values().map(|input| {
        let shape = input.shape.and_then(|shape| read_shape(shape).ok().flatten());
        Feed { shape: shape.map(|shape| shape.to_vec()), ..Feed::new(&*input.name) }
    });
    let fetches = signature.outputs.iter().map(|output| output.name.to_string()).collect();
    ImportOptions {
        feeds: feeds.collect(),
        fetches,
        control_outputs: control_outputs.to_vec(),
        prune: true,
        ..ImportOptions::default()
    }
}

fn needed_nodes<'a>(nodes: &[Node<'a>], entries: [&ImportOptions; 2]) -> Result<Vec<Node<'a>>> {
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
