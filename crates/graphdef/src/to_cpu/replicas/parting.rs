//! Lets replicas part ways in a branch or loop whose exchange over all of them may not be reached.
//!
//! They run in step while they agree. Otherwise each smaller group of peers goes on by itself, in
//! functions where an exchange over all replicas fails, as it would hang a TPU.

use super::fuse;
use crate::graph::{Graph, Node, NodeId, Output};
use crate::to_cpu::builder::{Builder, constant, identities, identity, no_op};
use atoll_ir_core::prelude::*;

/// Two nodes for each of the `group` of copies of a branch or loop: those that run in step, and
/// those that run apart. The copies themselves give the results.
pub(super) fn split(graph: &mut Graph, group: &[NodeId]) -> Result<[Vec<NodeId>; 2]> {
    if graph[group[0]].is_while() {
        return Ok([group.iter().map(|&copy| loop_before(graph, copy)).collect(), group.to_vec()]);
    }
    let choices = group.iter().map(|&copy| graph[copy].first_input());
    let choices: Vec<_> = choices.collect::<Result<_>>()?;
    let ty = graph[group[0]].ty("Tcond").unwrap_or(Type::I32);
    let (is_agreed, _) = fuse::compare(&mut Builder::new(graph, group[0]), &choices, ty);
    let (mut in_step, mut apart) = (Vec::new(), Vec::new());
    for (&copy, choice) in group.iter().zip(choices) {
        let (node, results) = (graph[copy].clone(), graph[copy].types("Tout")?);
        let b = &mut Builder::new(graph, copy);
        let switch = b.add(Node::new("Switch", [choice, is_agreed]).with("T", ty)).node;
        let twins = [(0, "apart"), (1, "in_step")].map(|(port, label)| {
            let mut twin = node.clone();
            twin.inputs[0] = switch.output(port);
            b.add_as(label, twin).node
        });
        let ends = [0, 1].map(|port| b.add(identity(switch.output(port), ty).after([twins[port]])));
        let done = b.add(merge(ends, ty));
        let done = b.add(identity(done, ty)).node;
        let outputs = (0..)
            .zip(&results)
            .map(|(port, &ty)| b.add(merge(twins.map(|twin| twin.output(port)), ty)));
        let outputs = Vec::from_iter(outputs);
        let result = if results.is_empty() { no_op([]) } else { identities(outputs, &results) };
        b.replace(copy, result.after([done]));
        apart.push(twins[0]);
        in_step.push(twins[1]);
    }
    Ok([in_step, apart])
}

/// Adds a loop like `copy`, which that then goes on from.
fn loop_before(graph: &mut Graph, copy: NodeId) -> NodeId {
    let twin = graph[copy].clone();
    let twin = Builder::new(graph, copy).add_as("in_step", twin).node;
    graph[copy].inputs = (0..graph[twin].inputs.len()).map(|port| twin.output(port)).collect();
    graph[copy].controls = vec![twin];
    twin
}

fn merge(inputs: [Output; 2], ty: Type) -> Node {
    Node::new("Merge", inputs).with("T", ty).with("N", 2i64)
}

/// Replaces an exchange over all replicas, where they have parted ways.
pub(super) fn fail(graph: &mut Graph, copy: NodeId) -> Result {
    let (input, ty) = (graph[copy].first_input()?, graph[copy].ty("T")?);
    let b = &mut Builder::new(graph, copy);
    let never = b.add(constant(Dense::scalar(Type::I1, 0)).after([input.node]));
    let check = fuse::expect_agreement(b, never, never, Type::I1);
    b.replace(copy, identity(input, ty).after([check]));
    Ok(())
}
