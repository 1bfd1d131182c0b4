//! Imports the nodes of a graph, with its feeds, fetches and control outputs.

use super::body::{self, Interface};
use super::error::error_at;
use super::feed::Feed;
use super::library::Library;
use super::options::{Boundary, ImportOptions};
use super::wiring::{Edge, Vertex, Wiring};
use super::{ends, infer, node};
use crate::keys::{CONTROL_OUTPUTS, INPUTS, OUTPUTS};
use crate::op_type::types_of;
use atoll_dialect_tf::{keys, types};
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;

/// Imports `nodes` as the public function `name`.
pub(super) fn import_graph(
    name: &str,
    nodes: &[NodeDef],
    library: &mut Library<'_>,
    options: &ImportOptions,
) -> Result<(Body, Boundary)> {
    let (inferred, stand_ins);
    let mut wiring = Wiring::new(nodes.iter())?;
    let options = if options.infer {
        inferred = infer::complete(options, &wiring, library)?;
        library.has_stale_shapes |= infer::are_shapes_stale(&inferred.feeds, &wiring, library)?;
        &inferred
    } else {
        options
    };
    let names_a_node = options.has_feeds_or_fetches() || !options.control_outputs.is_empty();
    let prune = options.prune && (names_a_node || options.as_function);
    let mut interface = Interface { prune, ..Interface::default() };

    let [inputs, outputs] = if !options.as_function {
        let fed = Vec::from_iter(options.feeds.iter().map(|feed| &*feed.tensor));
        stand_ins = Vec::from_iter(fed.iter().map(|&tensor| NodeDef::new(tensor, "_Arg")));
        take_feeds_and_fetches(&mut wiring, options, &stand_ins, library, &mut interface)?;
        [fed, options.fetches.iter().map(String::as_str).collect()]
    } else if options.has_feeds_or_fetches() {
        let problem = "a graph that is read as a function takes no input or output arrays";
        return Err(Diagnostic::error(Loc::Unknown, problem));
    } else {
        ends::take(&mut wiring, library, &mut interface)?
    };
    let mut controls = IndexSet::default();
    for name in &options.control_outputs {
        controls.insert(wiring.find(name).ok_or_else(|| no_such("control output", name))?);
    }
    interface.controls.extend(controls);

    let mut ir = body::build(name.into(), None, &wiring, interface, library)?;
    if options.as_function || names_a_node {
        let names = dict! {
            CONTROL_OUTPUTS => options.control_outputs.join(","),
            INPUTS => inputs.join(","),
            OUTPUTS => outputs.join(","),
        };
        ir.set_attr(ir.root(), keys::ENTRY_FUNCTION, names);
    }
    if !options.as_function {
        return Ok((ir, Boundary::Placeholders));
    }
    ir.set_attr(ir.root(), keys::ALLOW_SOFT_PLACEMENT, false);
    Ok((ir, Boundary::Arguments))
}

/// `stand_ins` has a node for each feed, for when it is one of several outputs of a node.
fn take_feeds_and_fetches<'g>(
    wiring: &mut Wiring<'g>,
    options: &'g ImportOptions,
    stand_ins: &'g [NodeDef],
    library: &mut Library<'_>,
    interface: &mut Interface<'g>,
) -> Result {
    let mut fed: HashMap<Edge<'g>, Edge<'g>> = HashMap::default();
    for (index, (feed, stand_in)) in options.feeds.iter().zip(stand_ins).enumerate() {
        let edge = wiring.edge(&feed.tensor).ok_or_else(|| no_such("input", &feed.tensor))?;
        let node = wiring.vertices[edge.source].node;
        let (element, is_only_output) = fed_type(feed, node, edge.index, library)?;
        interface.args.push((Type::shaped(feed.shape.as_deref(), element), fed_attrs(node)));
        let source = if is_only_output {
            wiring.vertices[edge.source] = Vertex::argument(node, index);
            edge.source
        } else {
            wiring.vertices.push(Vertex::argument(stand_in, index));
            wiring.vertices.len() - 1
        };
        if fed.insert(edge, Edge::first_output(source)).is_some() {
            return Err(error_at(&node.name, "is fed twice"));
        }
    }
    let redirect = |edge: Edge<'g>| fed.get(&edge).copied().unwrap_or(edge);
    for edge in wiring.vertices.iter_mut().flat_map(|vertex| &mut vertex.data) {
        *edge = redirect(*edge);
    }
    for fetch in &options.fetches {
        let edge = wiring.edge(fetch).ok_or_else(|| no_such("output", fetch))?;
        interface.results.push((redirect(edge), Dict::EMPTY));
    }
    Ok(())
}

/// The element type of a feed, and whether the feed is all that its node gives.
fn fed_type(
    feed: &Feed,
    node: &NodeDef,
    port: usize,
    library: &mut Library<'_>,
) -> Result<(Type, bool)> {
    let kind = library.kind(&node.op);
    let Some(ty) = &kind.ty else {
        let Some(element) = feed.element else {
            let problem =
                format!("has the unknown op `{}`, so the feed needs a data type", node.op);
            return Err(error_at(&node.name, problem));
        };
        return Ok((element, port == 0));
    };
    let attrs = node::read_attrs(node, library)?;
    let outputs = types_of(&ty.outputs, &attrs).map_err(|problem| error_at(&node.name, problem))?;
    let Some(&given) = outputs.get(port) else {
        return Err(error_at(&node.name, format_args!("has no output {port} to feed")));
    };
    Ok((feed.element.unwrap_or(types::drop_ref(given)), outputs.len() == 1))
}

/// An argument keeps the device of a node that is there to be fed, not of one that it cuts off.
fn fed_attrs(node: &NodeDef) -> Dict {
    if matches!(&*node.op, "Placeholder" | "_Arg" | "_DeviceArg") && !node.device.is_empty() {
        dict! { keys::ARG_DEVICE => node.device.as_str() }
    } else {
        Dict::EMPTY
    }
}

fn no_such(what: &str, name: &str) -> Diagnostic {
    Diagnostic::error(Loc::Unknown, format!("the graph has no node for the {what} `{name}`"))
}
