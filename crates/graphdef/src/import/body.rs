//! Builds a function that holds one graph.

use super::boundary::Interface;
use super::library::{Library, NodeKind};
use super::unknown_ops::UnknownOps;
use super::wiring::{Edge, Role, Wiring};
use super::{error_at, node, order, result_types};
use crate::op_type::{Types, types_of};
use atoll_dialect_executor::{
    Graph, Island, NextIterationSink, NextIterationSource, Yield, control_output, control_type,
    token_type,
};
use atoll_dialect_tf::{keys, types};
use atoll_ir_core::ops::func::Return;
use atoll_ir_core::prelude::*;
use atoll_proto::Attrs;
use smallvec::SmallVec;
use std::rc::Rc;

type Values = SmallVec<[Value; 4]>;

/// Nodes with an attribute of more bytes than this do not share what is made of their attributes.
const MAX_SHARED: usize = 1 << 16;

/// Builds the function `name`. `scope` is its name in the library, if it is from there.
pub(super) fn build(
    name: Bytes,
    scope: Option<&str>,
    wiring: &Wiring<'_>,
    interface: Interface<'_>,
    library: &mut Library<'_>,
) -> Result<Body> {
    let is_kept = match interface.prune {
        true => wiring.needed_by(
            interface
                .results
                .iter()
                .map(|(edge, _)| edge.source)
                .chain(interface.controls.iter().copied()),
        ),
        false => vec![true; wiring.vertices.len()],
    };
    let order = order::order(wiring, &is_kept)?;
    let (inputs, arg_attrs): (Vec<_>, Vec<_>) = interface.args.iter().cloned().unzip();
    let mut ir = Body::function(name, &inputs, &[], Loc::Unknown);
    ir.reserve(3 * order.len(), 3 * order.len());
    let mut nodes = Nodes {
        unknown: UnknownOps::new(wiring, &order, library)?,
        args: ir.func_args().to_vec(),
        built: vec![None; wiring.vertices.len()],
        patterns: HashMap::default(),
        devices: HashMap::default(),
        dicts: Default::default(),
        wiring,
        scope,
        library,
    };
    let (entry, mut outcome) = (ir.body(ir.root()), Ok(()));
    let mut b = ir.at_end(entry);
    let graph = Graph::build(&mut b, |b| {
        nodes.add_all(b, &order, &interface).unwrap_or_else(|error| {
            outcome = Err(error);
            Vec::new()
        })
    });
    outcome?;
    let results = b.results(graph).to_vec();
    Return::build(&mut b, &results);
    ir.sync_func_type();
    ir.set_all_arg_attrs(arg_attrs);
    ir.set_all_result_attrs(interface.results.into_iter().map(|(_, attrs)| attrs).collect());
    Ok(ir)
}

struct Nodes<'a, 'w, 'g> {
    wiring: &'a Wiring<'w>,
    scope: Option<&'a str>,
    library: &'a mut Library<'g>,
    unknown: UnknownOps<'w>,
    args: Vec<Value>,
    built: Vec<Option<Built>>,
    patterns: HashMap<PatternKey<'w>, Rc<Pattern>>,
    devices: HashMap<&'w str, Attr>,
    /// Ops share equal attributes, so that a pass edits and prints each set of them once.
    dicts: atoll_ir_core::collections::HashSet<Dict>,
}

#[derive(Clone)]
struct Built {
    /// The op whose results others read: for a `NextIteration`, its source.
    op: Op,
    pattern: Rc<Pattern>,
}

/// What follows from a node's op, attributes and device, which thousands of nodes have in common.
struct Pattern {
    kind: Rc<NodeKind>,
    /// All the attributes, and those that the op stores.
    attrs: Dict,
    stored: Dict,
    /// The element types of the inputs, if anything declares them.
    inputs: Option<Types>,
    results: Types,
}

/// The op, the attributes, the device, and whether there are inputs.
type PatternKey<'w> = (&'w str, &'w Attrs, Option<&'w str>, bool);

impl<'g> Nodes<'_, '_, 'g> {
    /// Adds the vertices, and returns what the graph fetches.
    fn add_all(
        &mut self,
        b: &mut Builder<'_>,
        order: &[usize],
        interface: &Interface<'_>,
    ) -> Result<Vec<Value>> {
        let vertices = &self.wiring.vertices;
        for &index in order.iter().filter(|&&index| vertices[index].is_next_iteration()) {
            self.add(b, index, true)?;
        }
        for &index in order.iter().filter(|&&index| vertices[index].role == Role::Op) {
            self.add(b, index, false)?;
        }
        let mut fetched = interface
            .results
            .iter()
            .map(|&(edge, _)| self.value(b, edge))
            .collect::<Result<Vec<_>>>()?;
        fetched.extend(interface.controls.iter().filter_map(|&index| self.control(b, index)));
        Ok(fetched)
    }

    /// Adds the op for a vertex. A `NextIteration` is added twice, first `as_source`.
    fn add(&mut self, b: &mut Builder<'_>, index: usize, as_source: bool) -> Result {
        let vertex = &self.wiring.vertices[index];
        let (node, pattern) = (vertex.node, self.pattern(index)?);
        let (mut results, stored) = (Types::from_slice(&pattern.results), pattern.stored.clone());
        b.set_location(node::location(node, &pattern.kind, self.scope));
        let op = if as_source {
            results.extend([token_type(), control_type()]);
            b.op(NextIterationSource::DEF, &[], &results, stored)
        } else {
            let data =
                vertex.data.iter().map(|&edge| self.value(b, edge)).collect::<Result<Values>>()?;
            check_inputs(b, &node.name, &pattern, &data)?;
            let controls = self.controls(b, index);
            match &self.built[index] {
                Some(source) => {
                    // The two halves have one type, and only now is it known.
                    let (output, ty) = (b.result(source.op, 0), b.ty(data[0]));
                    b.set_type(output, ty);
                    let operands = [&[b.result(source.op, 1)], &data[..], &controls].concat();
                    b.op(NextIterationSink::DEF, &operands, &[], stored);
                    return Ok(());
                }
                None => add_op(b, pattern.kind.def, &data, &controls, results, stored),
            }
        };
        self.built[index] = Some(Built { op, pattern });
        Ok(())
    }

    fn pattern(&mut self, index: usize) -> Result<Rc<Pattern>> {
        let vertex = &self.wiring.vertices[index];
        let (node, has_inputs) = (vertex.node, !vertex.data.is_empty());
        let key = (
            &*node.op,
            &node.attr,
            Some(&*node.device).filter(|device| !device.is_empty()),
            has_inputs,
        );
        // To hash weights would take longer than all else that is done with them.
        let is_shared = node.attr.values().all(|value| value.size() <= MAX_SHARED);
        if is_shared && let Some(known) = self.patterns.get(&key) {
            return Ok(known.clone());
        }
        let kind = self.library.kind(&node.op);
        let attrs = node::read_attrs(node, &kind, self.library)?;
        let mut stored = node::stored_attrs(node, &kind, &attrs, self.library)?;
        if !self.devices.contains_key(&*node.device) {
            self.devices.insert(&node.device, node::device(node)?);
        }
        stored.push((keys::DEVICE, self.devices[&*node.device].clone()));
        let types = |args| types_of(args, &attrs).map_err(|problem| error_at(&node.name, problem));
        let (mut results, inputs) = match &kind.ty {
            Some(ty) => (types(&ty.outputs)?, Some(types(&ty.inputs)?)),
            None => {
                let (types, names) = self.unknown.outputs(self.wiring, index, &attrs)?;
                stored.extend(names.map(|names| (crate::OUTPUT_NAMES, names)));
                (types, None)
            }
        };
        result_types::add_shapes(
            &node.op,
            &attrs,
            has_inputs,
            self.library.producer(),
            &mut results,
        );
        let mut stored = Dict::from_entries(stored);
        if is_shared {
            stored = self.dicts.get_or_insert(stored).clone();
        }
        let pattern = Rc::new(Pattern { kind, attrs, stored, inputs, results });
        // The outputs of an op that nothing declares depend on its readers.
        if is_shared && pattern.inputs.is_some() {
            self.patterns.insert(key, pattern.clone());
        }
        Ok(pattern)
    }

    fn value(&self, ir: &Body, edge: Edge<'_>) -> Result<Value> {
        let source = &self.wiring.vertices[edge.source];
        let value = match (source.role, &self.built[edge.source]) {
            (Role::Argument(index), _) => (edge.index == 0).then(|| self.args[index]),
            (_, Some(built)) => self
                .position(built, edge)
                .filter(|&port| port < built.pattern.results.len())
                .map(|port| ir.result(built.op, port)),
            _ => None,
        };
        let separator = if edge.output.is_empty() { "" } else { ":" };
        value.ok_or_else(|| {
            error_at(
                &source.node.name,
                format_args!(
                    "has no output `{}{separator}{}`, but something reads it",
                    edge.output, edge.index
                ),
            )
        })
    }

    /// Which of all the outputs of `source` an edge means.
    fn position(&self, source: &Built, edge: Edge<'_>) -> Option<usize> {
        match &source.pattern.kind.ty {
            _ if edge.output.is_empty() => Some(edge.index),
            Some(ty) => {
                let earlier = &ty.outputs
                    [..ty.outputs.iter().position(|output| output.name == edge.output)?];
                earlier.iter().try_fold(edge.index, |sum, output| {
                    sum.checked_add(output.count(&source.pattern.attrs)?)
                })
            }
            None => self.unknown.position(edge.source, (edge.output, edge.index)),
        }
    }

    /// The control inputs of a vertex, in the order of the file and without repeats.
    fn controls(&self, ir: &Body, index: usize) -> Values {
        let mut sources = self.wiring.vertices[index].controls.clone();
        sources.sort_unstable();
        sources.dedup();
        sources.into_iter().filter_map(|source| self.control(ir, source)).collect()
    }

    /// An argument has no control output, as it is there from the start.
    fn control(&self, ir: &Body, index: usize) -> Option<Value> {
        control_output(ir, self.built[index].as_ref()?.op)
    }
}

/// Adds a node of the graph: an executor op as it is, and any other in an island.
fn add_op(
    b: &mut Builder<'_>,
    def: &'static atoll_ir_core::OpDef,
    data: &[Value],
    controls: &[Value],
    mut results: Types,
    attrs: Dict,
) -> Op {
    let outputs = results.len();
    results.push(control_type());
    if def.dialect() == Island::DEF.dialect() {
        return b.op(def, &[data, controls].concat(), &results, attrs);
    }
    let island = b.op(Island::DEF, controls, &results, Dict::EMPTY);
    let op = b.op(def, data, &results[..outputs], attrs);
    b.detach(op);
    let region = b.wrap_in_region(op, Yield::DEF);
    b.attach_region(island, region);
    island
}

/// Checks that a node gets the tensors that its kind and attributes call for.
fn check_inputs(ir: &Body, name: &str, pattern: &Pattern, data: &[Value]) -> Result {
    let Some(expected) = &pattern.inputs else { return Ok(()) };
    if expected.len() != data.len() {
        return Err(error_at(
            name,
            format_args!(
                "has {} inputs, but its op and attributes call for {}",
                data.len(),
                expected.len()
            ),
        ));
    }
    let plain = |ty: Type| types::drop_subtypes(types::drop_ref(ty.element()));
    match data.iter().zip(expected.iter().copied()).enumerate().find(|(_, (value, expected))| {
        ir.ty(**value).element() != *expected && plain(ir.ty(**value)) != plain(*expected)
    }) {
        Some((index, (&value, expected))) => Err(error_at(
            name,
            format_args!(
                "takes `{expected}` as input {index}, but is given `{}`",
                ir.ty(value).element()
            ),
        )),
        None => Ok(()),
    }
}
