//! Builds a function that holds one graph.

use super::error::error_at;
use super::library::Library;
use super::prototype::{Prototype, Prototypes};
use super::wiring::{Edge, Role, Wiring};
use super::{node, order};
use crate::op_type::Types;
use atoll_dialect_executor::{
    Graph, Island, NextIterationSink, NextIterationSource, Yield, control_output, control_type,
    token_type,
};
use atoll_dialect_tf::types;
use atoll_ir_core::ops::func::Return;
use atoll_ir_core::prelude::*;
use smallvec::SmallVec;
use std::rc::Rc;

type Values = SmallVec<[Value; 4]>;

/// What a graph takes and gives.
#[derive(Default)]
pub(super) struct Interface<'g> {
    pub args: Vec<(Type, Dict)>,
    pub results: Vec<(Edge<'g>, Dict)>,
    /// The vertices that must run.
    pub controls: Vec<usize>,
    /// Whether to leave out what no result or control output needs.
    pub prune: bool,
}

/// Builds the function `name`. `scope` is its name in the library, if it is from there.
pub(super) fn build(
    name: Bytes,
    scope: Option<&str>,
    wiring: &Wiring<'_>,
    interface: Interface<'_>,
    library: &mut Library<'_>,
) -> Result<Body> {
    let is_kept = if interface.prune {
        let fetched = interface.results.iter().map(|(edge, _)| edge.source);
        wiring.needed_by(fetched.chain(interface.controls.iter().copied()))
    } else {
        vec![true; wiring.vertices.len()]
    };
    let order = order::order(wiring, &is_kept)?;
    let (inputs, arg_attrs): (Vec<_>, Vec<_>) = interface.args.iter().cloned().unzip();
    let mut ir = Body::function(name, &inputs, &[], Loc::Unknown);
    ir.reserve(3 * order.len(), 3 * order.len());
    let mut nodes = Nodes {
        prototypes: Prototypes::new(wiring, &order, scope.is_some(), library)?,
        args: ir.func_args().to_vec(),
        built: vec![None; wiring.vertices.len()],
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
    prototypes: Prototypes<'a, 'w>,
    args: Vec<Value>,
    /// For each vertex, the op whose results others read. For a `NextIteration` that is its source.
    built: Vec<Option<(Op, Rc<Prototype>)>>,
}

impl Nodes<'_, '_, '_> {
    /// Adds the vertices, and returns what the graph fetches.
    fn add_all(
        &mut self,
        b: &mut Builder<'_>,
        order: &[usize],
        interface: &Interface<'_>,
    ) -> Result<Vec<Value>> {
        for &index in order {
            if self.wiring.vertices[index].is_next_iteration() {
                self.add_source(b, index)?;
            }
        }
        for &index in order {
            if self.wiring.vertices[index].role == Role::Op {
                self.add(b, index)?;
            }
        }
        let mut fetched = Vec::new();
        for &(edge, _) in &interface.results {
            match self.values(b, edge)? {
                &[value] => fetched.push(value),
                _ => return Err(self.no_such_output(edge)),
            }
        }
        fetched.extend(interface.controls.iter().filter_map(|&index| self.control(b, index)));
        Ok(fetched)
    }

    /// Adds the first half of a `NextIteration`.
    fn add_source(&mut self, b: &mut Builder<'_>, index: usize) -> Result {
        let prototype = self.start(b, index)?;
        let results = [&prototype.results[..], &[token_type(), control_type()]].concat();
        let op = b.op(NextIterationSource::DEF, &[], &results, prototype.stored.clone());
        self.built[index] = Some((op, prototype));
        Ok(())
    }

    fn add(&mut self, b: &mut Builder<'_>, index: usize) -> Result {
        let vertex = &self.wiring.vertices[index];
        let prototype = self.start(b, index)?;
        let mut data = Values::new();
        for &edge in &vertex.data {
            data.extend_from_slice(self.values(b, edge)?);
        }
        check_inputs(b, &vertex.node.name, &prototype, &data)?;
        let controls = self.controls(b, index);
        if let Some((source, _)) = self.built[index] {
            // The two halves of a `NextIteration` have one type, and only now is it known.
            let (output, ty) = (b.result(source, 0), b.ty(data[0]));
            b.set_type(output, ty);
            let operands = [&[b.result(source, 1)], &data[..], &controls].concat();
            b.op(NextIterationSink::DEF, &operands, &[], prototype.stored.clone());
        } else {
            let op = add_op(b, &prototype, &data, &controls);
            self.built[index] = Some((op, prototype));
        }
        Ok(())
    }

    /// Gives `b` the location of a vertex, and returns its prototype.
    fn start(&mut self, b: &mut Builder<'_>, index: usize) -> Result<Rc<Prototype>> {
        let prototype = self.prototypes.of(index, self.library)?;
        let node = self.wiring.vertices[index].node;
        b.set_location(node::location(node, &prototype.kind, self.scope));
        Ok(prototype)
    }

    fn values<'v>(&'v self, ir: &'v Body, edge: Edge<'_>) -> Result<&'v [Value]> {
        if let Role::Argument(index) = self.wiring.vertices[edge.source].role {
            if edge.index == 0 {
                return Ok(&self.args[index..=index]);
            }
        } else if let Some((op, prototype)) = &self.built[edge.source]
            && let Some(range) = self.prototypes.results_for(prototype, edge)
        {
            return Ok(&ir.results(*op)[range]);
        }
        Err(self.no_such_output(edge))
    }

    fn no_such_output(&self, edge: Edge<'_>) -> Diagnostic {
        let output = match edge.output {
            "" => edge.index.to_string(),
            list if edge.is_whole_list => list.to_owned(),
            list => format!("{list}:{}", edge.index),
        };
        let name = &self.wiring.vertices[edge.source].node.name;
        error_at(name, format_args!("has no output `{output}`, but something reads it"))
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
        control_output(ir, self.built[index].as_ref()?.0)
    }
}

/// Adds a node of the graph: an executor op as it is, and any other in an island.
fn add_op(b: &mut Builder<'_>, prototype: &Prototype, data: &[Value], controls: &[Value]) -> Op {
    let (def, attrs) = (prototype.kind.def, prototype.stored.clone());
    let mut results = Types::from_slice(&prototype.results);
    results.push(control_type());
    if def.dialect() == Island::DEF.dialect() {
        return b.op(def, &[data, controls].concat(), &results, attrs);
    }
    let island = b.op(Island::DEF, controls, &results, Dict::EMPTY);
    let op = b.op(def, data, &prototype.results, attrs);
    b.detach(op);
    let region = b.wrap_in_region(op, Yield::DEF);
    b.attach_region(island, region);
    island
}

/// Checks that a node gets the tensors that its kind and attributes call for.
fn check_inputs(ir: &Body, name: &str, prototype: &Prototype, data: &[Value]) -> Result {
    let Some(expected) = &prototype.inputs else { return Ok(()) };
    if expected.len() != data.len() {
        let (given, expected) = (data.len(), expected.len());
        let problem = format!("has {given} inputs, but its op and attributes call for {expected}");
        return Err(error_at(name, problem));
    }
    let plain = |ty: Type| types::drop_subtypes(types::drop_ref(ty));
    for (index, (&value, &expected)) in data.iter().zip(expected).enumerate() {
        let given = ir.ty(value).element();
        if given != expected && plain(given) != plain(expected) {
            let problem = format!("takes `{expected}` as input {index}, but is given `{given}`");
            return Err(error_at(name, problem));
        }
    }
    Ok(())
}
