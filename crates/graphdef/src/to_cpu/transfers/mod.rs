//! Turns infeed into placeholders, and outfeed into tensors to fetch.
//!
//! ```text
//! in = InfeedDequeueTuple()        =>   in = IdentityN(in/infeed_0, in/infeed_1)
//! out = OutfeedEnqueue(y)          =>   out/outfeed_0 = Identity(y)
//! ```
//!
//! Nothing can be fed or fetched inside a loop or a function. There the tensors go through
//! variables that the graph fills before, or reads after, and each step takes or adds one row.

mod ops;
mod pairs;
mod routes;

use super::loops;
use super::report::{CpuReport, Transfer};
use crate::graph::builder::{Builder, assign, identities, identity, no_op, read, source, variable};
use crate::graph::program::{FunctionId, MAIN, Program};
use crate::graph::{Graph, Node, NodeId, Output};
use atoll_dialect_tf::{attrs, types};
use atoll_ir_core::prelude::*;
pub(super) use ops::is_on_device;
use ops::{is_transfer, tensor_types};
use routes::{Route, Routes};

pub(super) fn expose(program: &mut Program, report: &mut CpuReport) -> Result {
    if !program.nodes().any(|(_, _, node)| is_transfer(node)) {
        return Ok(());
    }
    for id in program.ids() {
        pairs::connect(&mut program[id], id == MAIN)?;
    }
    let routes = Routes::of(program)?;
    let transfers = program.nodes().filter(|(_, _, node)| is_transfer(node));
    let transfers = Vec::from_iter(transfers.map(|(function, id, _)| (function, id)));
    let mut exposer = Exposer { program, report, routes, gates: HashMap::new() };
    for (function, id) in transfers {
        exposer.replace(function, id)?;
    }
    // Steps take and add their rows in order.
    for function in program.ids() {
        let body = &mut program[function].body;
        for id in body.ids() {
            loops::serialize(&mut body[id]);
        }
    }
    Ok(())
}

struct Exposer<'a> {
    program: &'a mut Program,
    report: &'a mut CpuReport,
    routes: Routes,
    /// For each of [`Route::callers`], a node that it waits for, and one that waits for it.
    gates: HashMap<NodeId, (NodeId, NodeId)>,
}

/// A node that is being replaced.
struct Site {
    function: FunctionId,
    id: NodeId,
    node: Node,
}

impl Exposer<'_> {
    fn replace(&mut self, function: FunctionId, id: NodeId) -> Result {
        let site = Site { function, id, node: self.program[function].body[id].clone() };
        let inputs = site.node.inputs.iter().map(|input| input.node);
        let new = if site.node.op.contains("Dequeue") {
            let (route, types) =
                (self.routes.to(self.program, function, id)?, tensor_types(&site.node)?);
            let receive = |(index, &ty)| self.receive(&site, index, ty, route.as_ref());
            let values = Vec::from_iter(types.iter().enumerate().map(receive));
            let elements = Vec::from_iter(types.iter().map(|ty| ty.element()));
            if values.is_empty() {
                no_op(inputs)
            } else {
                identities(values, &elements).after(inputs)
            }
        } else if is_on_device(&site.node) {
            let (route, types) =
                (self.routes.to(self.program, function, id)?, tensor_types(&site.node)?);
            let send = |(index, ty)| self.send(&site, index, ty, route.as_ref());
            no_op(types.into_iter().take(site.node.inputs.len()).enumerate().map(send))
        } else {
            no_op(inputs)
        };
        self.inner(&site).replace(id, new);
        Ok(())
    }

    /// The tensor at `index` of a dequeue, whose type is `row`.
    fn receive(&mut self, site: &Site, index: usize, row: Type, route: Option<&Route>) -> Output {
        let (element, is_per_step) = (row.element(), route.is_some_and(|route| route.repeats));
        let ty = match row.shape() {
            Some(shape) if is_per_step => row.with_shape(&[&[DYNAMIC], shape].concat()),
            _ => row,
        };
        let placeholder =
            source("Placeholder").with("dtype", element).with("shape", attrs::shape(ty.shape()));
        let fed = self.outer(site).add_as(&format!("infeed_{index}"), placeholder);
        let tensor = self.main().output_name(fed);
        self.report.inputs.push(Transfer { tensor, ty, is_per_step });
        let Some(route) = route else { return fed };

        let (name, controls) = (self.main()[fed.node].name.clone(), &site.node.controls);
        let rows = self.filled_variable(site, &name, fed, element, route);
        let mut value = self.inner(site).add(read(rows, element).after(controls.clone()));
        if is_per_step {
            let zero = self.outer(site).int(0);
            let cursor =
                self.filled_variable(site, &format!("{name}/cursor"), zero, Type::I32, route);
            let step = Node::new("ResourceCountUpTo", [cursor]).with("T", Type::I32);
            let b = &mut self.inner(site);
            let step = b.add(step.with("limit", i64::from(i32::MAX)).after(controls.clone()));
            let axis = b.int(0);
            value = b.gather(value, element, step, axis);
        }
        let checked = Node::new("EnsureShape", [value]).with("T", element);
        self.inner(site).add(checked.with("shape", attrs::shape(row.shape())))
    }

    /// Hands out the tensor at `index` of an enqueue, and returns the node that does so.
    fn send(&mut self, site: &Site, index: usize, ty: Type, route: Option<&Route>) -> NodeId {
        let (value, element, controls) =
            (site.node.inputs[index], ty.element(), &site.node.controls);
        let fetched =
            self.outer(site).add_as(&format!("outfeed_{index}"), identity(value, element));
        let is_per_step = route.is_some_and(|route| route.repeats);
        let tensor = self.main().output_name(fetched);
        self.report.outputs.push(Transfer { tensor, ty, is_per_step });
        let Some(route) = route else {
            self.main()[fetched.node].controls = controls.clone();
            return fetched.node;
        };

        let (name, list) = (self.main()[fetched.node].name.clone(), types::variant(&[]));
        let ends = Vec::from_iter(route.callers.iter().map(|&caller| self.gate(caller).1));
        let b = &mut self.outer(site);
        let unknown = b.int(-1);
        let empty = Node::new("EmptyTensorList", [unknown, unknown]).with("element_dtype", element);
        let empty = b.add(empty.with("shape_type", Type::I32));
        let rows = b.add(variable(&name, list));
        let all = b.add(read(rows, list).after(ends));
        let output = if is_per_step {
            Node::new("TensorListStack", [all, unknown])
        } else {
            Node::new("TensorListGetItem", [all, b.int(0), unknown])
        };
        b.replace(fetched.node, output.with("element_dtype", element));

        let rows = self.filled_variable(site, &name, empty, list, route);
        let b = &mut self.inner(site);
        let old = b.add(read(rows, list).after(controls.iter().copied().chain([value.node])));
        let new =
            b.add(Node::new("TensorListPushBack", [old, value]).with("element_dtype", element));
        b.add(assign(rows, new, list)).node
    }

    /// Makes a variable that is set to `value` before the route starts. Returns its handle at `site`.
    fn filled_variable(
        &mut self,
        site: &Site,
        name: &str,
        value: Output,
        element: Type,
        route: &Route,
    ) -> Output {
        let b = &mut self.outer(site);
        let handle = b.add(variable(name, element));
        let filled = b.add(assign(handle, value, element));
        for &caller in &route.callers {
            let (ready, _) = self.gate(caller);
            self.main()[ready].controls.push(filled.node);
        }
        self.inner(site).add(variable(name, element))
    }

    fn gate(&mut self, caller: NodeId) -> (NodeId, NodeId) {
        let graph = &mut self.program[MAIN].body;
        *self.gates.entry(caller).or_insert_with(|| {
            let (starts, ends) = self.routes.borders(caller);
            let name = graph[caller].name.clone();
            let b = &mut Builder::at_end(graph, &name);
            let (ready, done) =
                (b.add_as("ready", no_op([])).node, b.add_as("done", no_op(ends)).node);
            for start in starts {
                graph[start].controls.push(ready);
            }
            (ready, done)
        })
    }

    fn main(&mut self) -> &mut Graph {
        &mut self.program[MAIN].body
    }

    /// Adds nodes to the graph, outside every loop.
    fn outer(&mut self, site: &Site) -> Builder<'_> {
        Builder::at_end(self.main(), &site.node.name)
    }

    /// Adds nodes beside the one that is being replaced.
    fn inner(&mut self, site: &Site) -> Builder<'_> {
        Builder::new(&mut self.program[site.function].body, site.id)
    }
}
