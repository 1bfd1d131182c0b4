//! Decides what a graph takes and gives: its arguments, results and control outputs.

pub(super) mod flags;
mod infer;

use super::library::Library;
use super::wiring::{Edge, Role, Vertex, Wiring};
use super::{Boundary, Feed, ImportOptions, body, error_at, node, result_types};
use crate::op_type::types_of;
use atoll_dialect_tf::keys;
use atoll_ir_core::intern;
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;

#[derive(Default)]
pub(super) struct Interface<'g> {
    pub args: Vec<(Type, Dict)>,
    pub results: Vec<(Edge<'g>, Dict)>,
    pub controls: Vec<usize>,
    /// Whether to leave out what no result or control output needs.
    pub prune: bool,
}

/// Imports the nodes of a graph as the public function `name`.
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
        &inferred
    } else {
        options
    };
    let mut interface = Interface { prune: options.prune, ..Interface::default() };
    let [inputs, outputs] = if options.as_function {
        if !options.feeds.is_empty() || !options.fetches.is_empty() {
            return Err(Diagnostic::error(
                Loc::Unknown,
                "a graph that is read as a function takes no input or output arrays",
            ));
        }
        take_ends(&mut wiring, library, &mut interface)?
    } else {
        stand_ins =
            Vec::from_iter(options.feeds.iter().map(|feed| NodeDef::new(&*feed.tensor, "_Arg")));
        take_feeds_and_fetches(&mut wiring, options, &stand_ins, library, &mut interface)?;
        [
            options.feeds.iter().map(|feed| &*feed.tensor).collect(),
            options.fetches.iter().map(|fetch| &**fetch).collect(),
        ]
    };
    let mut seen: HashSet<usize> = HashSet::default();
    for name in &options.control_outputs {
        let index = wiring.find(name).ok_or_else(|| no_such("control output", name))?;
        interface.controls.extend(seen.insert(index).then_some(index));
    }
    let mut ir = body::build(name.into(), None, &wiring, interface, library)?;
    let lists = [options.control_outputs.join(","), inputs.join(","), outputs.join(",")];
    if options.as_function || lists.iter().any(|list| !list.is_empty()) {
        let [controls, inputs, outputs] = lists;
        let names = dict! { crate::CONTROL_OUTPUTS => controls, crate::INPUTS => inputs, crate::OUTPUTS => outputs };
        ir.set_attr(ir.root(), keys::ENTRY_FUNCTION, names);
    }
    if options.as_function {
        ir.set_attr(ir.root(), keys::ALLOW_SOFT_PLACEMENT, false);
    }
    Ok((ir, if options.as_function { Boundary::Arguments } else { Boundary::Placeholders }))
}

/// Makes arguments and results of the `_Arg` and `_Retval` nodes, and returns their names.
pub(super) fn take_ends<'g>(
    wiring: &mut Wiring<'g>,
    library: &mut Library<'_>,
    interface: &mut Interface<'g>,
) -> Result<[Vec<&'g str>; 2]> {
    let [mut inputs, mut outputs] = [Vec::new(), Vec::new()];
    // The arguments for all the variables on one device have the same attributes.
    let mut dicts = HashSet::new();
    for (index, attrs) in numbered_ends(wiring, ["_Arg", "_DeviceArg"], library)? {
        let vertex = &mut wiring.vertices[index];
        let ty = result_types::argument_type(&attrs)
            .ok_or_else(|| error_at(&vertex.node.name, "needs the attribute `T`, a type"))?;
        *vertex = Vertex { role: Role::Argument(inputs.len()), ..Vertex::new(vertex.node) };
        interface.args.push((ty, dicts.get_or_insert(end_attrs(vertex.node, &attrs)).clone()));
        inputs.push(&*vertex.node.name);
    }
    for (index, attrs) in numbered_ends(wiring, ["_Retval", "_DeviceRetval"], library)? {
        let vertex = &mut wiring.vertices[index];
        let &[edge] = &vertex.data[..] else {
            return Err(error_at(&vertex.node.name, "must have one input"));
        };
        vertex.role = Role::Result;
        interface.results.push((edge, end_attrs(vertex.node, &attrs)));
        outputs.push(&*vertex.node.name);
    }
    Ok([inputs, outputs])
}

/// The vertices with one of `ops`, and their attributes, in order of their `index`.
fn numbered_ends(
    wiring: &Wiring<'_>,
    ops: [&str; 2],
    library: &mut Library<'_>,
) -> Result<Vec<(usize, Dict)>> {
    let mut ends = Vec::new();
    for (index, vertex) in
        wiring.vertices.iter().enumerate().filter(|(_, vertex)| ops.contains(&&*vertex.node.op))
    {
        ends.push((index, node::read_attrs(vertex.node, &library.kind(&vertex.node.op), library)?));
    }
    let number = |attrs: &Dict| attrs.get("index").and_then(Attr::as_int);
    ends.sort_by_cached_key(|(_, attrs)| number(attrs));
    match ends.iter().zip(0..).find(|((_, attrs), expected)| number(attrs) != Some(*expected)) {
        Some(((index, _), expected)) => {
            let error = error_at(
                &wiring.vertices[*index].node.name,
                format_args!("should have the `index` {expected}"),
            );
            Err(error.help(format!("number the `{}` nodes from 0, with no gap or repeat", ops[0])))
        }
        None => Ok(ends),
    }
}

/// The attributes of an argument or a result: its device, and those whose names mark them as optional.
fn end_attrs(node: &NodeDef, attrs: &Dict) -> Dict {
    let in_type = [crate::OUTPUT_SHAPES, crate::HANDLE_TYPES, crate::HANDLE_SHAPES];
    let optional = attrs.iter().filter(|(key, _)| key.starts_with('_') && !in_type.contains(key));
    let device = (!node.device.is_empty()).then(|| (keys::ARG_DEVICE, Attr::from(&*node.device)));
    optional
        .map(|(key, value)| (intern(&["tf.", key].concat()), value.clone()))
        .chain(device)
        .collect()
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
        interface.args.push((Type::shaped(feed.shape.as_deref(), element), Dict::EMPTY));
        let argument = |node| Vertex { role: Role::Argument(index), ..Vertex::new(node) };
        let source = if is_only_output { edge.source } else { wiring.vertices.len() };
        if fed.insert(edge, Edge { source, output: "", index: 0 }).is_some() {
            return Err(error_at(&node.name, "is fed twice"));
        }
        if is_only_output {
            wiring.vertices[source] = argument(node)
        } else {
            wiring.vertices.push(argument(stand_in))
        }
    }
    let redirect = |edge: Edge<'g>| fed.get(&edge).copied().unwrap_or(edge);
    wiring
        .vertices
        .iter_mut()
        .flat_map(|vertex| &mut vertex.data)
        .for_each(|edge| *edge = redirect(*edge));
    for fetch in &options.fetches {
        interface.results.push((
            redirect(wiring.edge(fetch).ok_or_else(|| no_such("output", fetch))?),
            Dict::EMPTY,
        ));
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
        let unknown = || {
            error_at(
                &node.name,
                format_args!("has the unknown op `{}`, so the feed needs a data type", node.op),
            )
        };
        return Ok((feed.element.ok_or_else(unknown)?, port == 0));
    };
    let outputs = types_of(&ty.outputs, &node::read_attrs(node, &kind, library)?)
        .map_err(|problem| error_at(&node.name, problem))?;
    let &given = outputs
        .get(port)
        .ok_or_else(|| error_at(&node.name, format_args!("has no output {port} to feed")))?;
    Ok((feed.element.unwrap_or(atoll_dialect_tf::types::drop_ref(given)), outputs.len() == 1))
}

fn no_such(what: &str, name: &str) -> Diagnostic {
    Diagnostic::error(Loc::Unknown, format!("the graph has no node for the {what} `{name}`"))
}
