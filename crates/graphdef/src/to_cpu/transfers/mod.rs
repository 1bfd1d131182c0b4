//! Turns infeed into placeholders, and outfeed into tensors to fetch.
//!
//! ```text
//! in = InfeedDequeueTuple()        =>   in = IdentityN(in/infeed_0, in/infeed_1)
//! out = OutfeedEnqueue(y)          =>   out/outfeed_0 = Identity(y)
//! ```
//!
//! Nothing can be fed or fetched inside a loop or a function. There the tensors go through
//! variables that the graph fills before, or reads after, and each step takes or adds one row.

mod pairs;
mod reach;

use super::frames::is_enter;
use super::net::Net;
use super::node::{assign, control, handle, identities, identity, no_op, op, read};
use super::program::{Program, ROOT};
use super::{CpuModel, Transfer};
use crate::legacy::proto::Node;
use atoll_dialect_tf::{attrs, keys, types};
use atoll_ir_core::prelude::*;
use reach::{Reach, Route};

/// Whether `node` is the TPU's end of infeed or outfeed.
pub(super) fn is_on_device(node: &Node<'_>) -> bool {
    matches!(
        &*node.op,
        "InfeedDequeue" | "InfeedDequeueTuple" | "OutfeedEnqueue" | "OutfeedEnqueueTuple"
    )
}

fn is_on_host(node: &Node<'_>) -> bool {
    matches!(
        &*node.op,
        "InfeedEnqueue"
            | "InfeedEnqueueTuple"
            | "InfeedEnqueuePrelinearizedBuffer"
            | "Prelinearize"
            | "PrelinearizeTuple"
            | "OutfeedDequeue"
            | "OutfeedDequeueV2"
            | "OutfeedDequeueTuple"
            | "OutfeedDequeueTupleV2"
    )
}

fn is_transfer(node: &Node<'_>) -> bool {
    is_on_device(node) || is_on_host(node)
}

/// The types of the tensors that `node` takes or gives, with their shapes if it says them.
fn tensor_types(node: &Node<'_>) -> Result<Vec<Type>> {
    let (elements, shapes) = match node.op.contains("Tuple") {
        true => (
            node.types("dtypes")?,
            node.attr("shapes").and_then(|shapes| Some(shapes.as_array()?.to_vec())),
        ),
        false => (vec![node.ty("dtype")?], node.attr("shape").map(|shape| vec![shape])),
    };
    let shape = |index: usize| attrs::as_shape(shapes.as_ref()?.get(index)?)?;
    Ok(elements
        .into_iter()
        .enumerate()
        .map(|(index, element)| Type::shaped(shape(index).as_deref(), element))
        .collect())
}

pub(super) fn expose<'a>(program: &mut Program<'a>, model: &mut CpuModel) -> Result {
    if !program.functions.iter().flat_map(|function| &function.nodes).any(is_transfer) {
        return Ok(());
    }
    for (index, function) in program.functions.iter_mut().enumerate() {
        pairs::connect(function, index == ROOT)?;
    }
    let reach = Reach::of(program);
    let mut root =
        Root { net: Net::beside(&program.functions[ROOT]), awaits: HashMap::new(), model };
    let mut bodies = Vec::new();
    for (index, function) in program.functions.iter().enumerate() {
        let mut net = Net::beside(function);
        for (position, node) in function.nodes.iter().enumerate() {
            if !is_transfer(node) {
                net.nodes.push(node.clone());
                continue;
            }
            // The two lists may end up in one graph, so each has its own names.
            net.begin_within(node, "step");
            root.net.begin(&Node::new(node.name.clone(), ""));
            let new = match (node.op.contains("Dequeue"), is_on_device(node)) {
                (true, _) => root.receive(&mut net, node, reach.route(index, position)?)?,
                (false, true) => root.send(&mut net, node, reach.route(index, position)?)?,
                (false, false) => no_op(node.data()),
            };
            net.begin(node);
            net.finish(new);
        }
        bodies.push(net.nodes);
    }
    for node in &mut bodies[ROOT] {
        node.inputs.extend(root.awaits.remove(&*node.name).into_iter().flatten().map(Into::into));
    }
    bodies[ROOT].append(&mut root.net.nodes);
    for (function, nodes) in program.functions.iter_mut().zip(bodies) {
        // Steps take and add their rows in order.
        let in_order = |node: Node<'a>| {
            if node.is_while() || is_enter(&node) {
                node.with(keys::PARALLEL_ITERATIONS, 1i64)
            } else {
                node
            }
        };
        function.nodes = nodes.into_iter().map(in_order).collect();
    }
    Ok(())
}

/// What is added to the graph, outside every loop.
struct Root<'a, 'm> {
    net: Net<'a>,
    /// By the name of a node of the graph, the control edges that it gains.
    awaits: HashMap<String, Vec<String>>,
    model: &'m mut CpuModel,
}

impl<'a> Root<'a, '_> {
    /// What gives the tensors that `node` dequeued. `route` is absent where they can be fed at once.
    fn receive(
        &mut self,
        net: &mut Net<'a>,
        node: &Node<'a>,
        route: Option<Route<'_>>,
    ) -> Result<Node<'a>> {
        let (types, mut values) = (tensor_types(node)?, Vec::new());
        let is_per_step = route.as_ref().is_some_and(|route| route.repeats);
        for (index, &row) in types.iter().enumerate() {
            let element = row.element();
            let ty = row
                .shape()
                .filter(|_| is_per_step)
                .map_or(row, |shape| row.with_shape(&[&[DYNAMIC], shape].concat()));
            let placeholder = Node::new("", "Placeholder")
                .with("dtype", element)
                .with("shape", attrs::shape(ty.shape()));
            let name = self.net.add_as(&format!("infeed_{index}"), placeholder);
            list(&mut self.model.inputs, &name, ty, is_per_step);
            let Some(route) = &route else {
                values.push(name);
                continue;
            };
            let rows = self.variable(net, &name, &name, element, route);
            let mut value = net.add(read(&rows, element).after(node.controls()));
            if is_per_step {
                let zero = self.net.int(0);
                let cursor = self.variable(net, &format!("{name}/cursor"), &zero, Type::I32, route);
                let step = op("ResourceCountUpTo", [cursor])
                    .with("T", Type::I32)
                    .with("limit", i64::from(i32::MAX));
                let (step, axis) = (net.add(step.after(node.controls())), net.int(0));
                value = net.gather(&value, element, &step, &axis);
            }
            values.push(match route.repeats || row.shape().is_some() {
                true => net.add(
                    op("EnsureShape", [value])
                        .with("T", element)
                        .with("shape", attrs::shape(row.shape())),
                ),
                false => value,
            });
        }
        let elements = Vec::from_iter(types.iter().map(|ty| ty.element()));
        Ok(if values.is_empty() {
            no_op(node.data())
        } else {
            identities(values, &elements).after(node.data())
        })
    }

    /// What hands out the tensors that `node` enqueued.
    fn send(
        &mut self,
        net: &mut Net<'a>,
        node: &Node<'a>,
        route: Option<Route<'_>>,
    ) -> Result<Node<'a>> {
        let (list_type, mut done) = (types::variant(&[]), Vec::new());
        for (index, (value, ty)) in node.data().iter().zip(tensor_types(node)?).enumerate() {
            let (label, element) = (format!("outfeed_{index}"), ty.element());
            let Some(route) = &route else {
                let name = self.net.add_as(&label, identity(value, element).after(node.controls()));
                list(&mut self.model.outputs, &name, ty, false);
                done.push(name);
                continue;
            };
            let (name, any) = (self.net.fresh(&format!("{}/{label}", node.name)), self.net.int(-1));
            let empty = op("EmptyTensorList", [&any, &any])
                .with("element_dtype", element)
                .with("shape_type", Type::I32);
            let empty = self.net.add(empty);
            let rows = self.variable(net, &name, &empty, list_type, route);
            let old = net.add(read(&rows, list_type).after(node.controls()));
            let new =
                net.add(op("TensorListPushBack", [&*old, value]).with("element_dtype", element));
            done.push(net.add(assign(&rows, &new, list_type)));

            let rows = self.net.add(handle(&name, list_type));
            let all = self.net.add(read(&rows, list_type).after(&route.ends));
            let output = match route.repeats {
                true => op("TensorListStack", [all, any]),
                false => op("TensorListGetItem", [all, self.net.int(0), any]),
            };
            self.net
                .nodes
                .push(Node { name: name.clone().into(), ..output.with("element_dtype", element) });
            list(&mut self.model.outputs, &name, ty, route.repeats);
        }
        Ok(no_op(done))
    }

    /// Makes a variable that is set to `value` before the route starts, and returns its handle in `net`.
    fn variable(
        &mut self,
        net: &mut Net<'a>,
        name: &str,
        value: &str,
        element: Type,
        route: &Route<'_>,
    ) -> String {
        let outer = self.net.add(handle(name, element));
        let filled = self.net.add(assign(&outer, value, element));
        route
            .starts
            .iter()
            .for_each(|&start| self.awaits.entry_ref(start).or_default().push(control(&filled)));
        net.add_source(handle(name, element))
    }
}

fn list(transfers: &mut Vec<Transfer>, node: &str, ty: Type, is_per_step: bool) {
    transfers.push(Transfer { tensor: format!("{node}:0"), ty, is_per_step });
}
