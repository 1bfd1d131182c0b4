//! Turns the reference variables of TensorFlow 1 into resources. A variable that something other
//! than an assignment changes in place stays as it is.

use crate::proto::{Attrs, Node, split_port};
use crate::value;
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::prelude::*;

/// `fetches` are tensors that are read from outside the graph.
pub(super) fn to_resources<'a>(nodes: Vec<Node<'a>>, fetches: &[String]) -> Vec<Node<'a>> {
    let types = convertible(&nodes, fetches);
    let mut converted = Vec::with_capacity(nodes.len());
    for mut node in nodes {
        let is_assignment = assignment(&node).is_some()
            && target(&node).is_some_and(|target| types.contains_key(target));
        let controls =
            Vec::from_iter(node.inputs.iter().filter(|input| input.starts_with('^')).cloned());
        for (index, input) in node.inputs.iter_mut().enumerate().skip(is_assignment.into()) {
            let variable = split_port(input).0;
            if let Some(ty) = types.get(variable) {
                let mut read = read(format!("{}/Read_{index}", node.name), variable, ty);
                read.inputs.extend(controls.iter().cloned());
                *input = read.name.clone();
                converted.push(read);
            }
        }
        if types.contains_key(&*node.name) {
            node.op = "VarHandleOp".into();
            if node
                .attrs
                .get("shared_name")
                .and_then(|name| value::read(name).ok())
                .is_none_or(|name| name == "".into())
            {
                node.attrs
                    .set("shared_name", value::write(&(&*node.name).into()).unwrap_or_default());
            }
            node.attrs.remove(crate::OUTPUT_SHAPES);
        } else if let (true, Some(op), Some(variable)) =
            (is_assignment, assignment(&node), target(&node))
        {
            // The old op also gives the new value, under the name that others know.
            let name = format!("{}/{op}", node.name);
            let mut result = read(node.name.to_string(), variable, &types[variable]);
            result.inputs.push(format!("^{name}").into());
            (node.name, node.op, node.attrs) = (name.into(), op.into(), result.attrs.clone());
            converted.push(result);
        }
        converted.push(node);
    }
    converted
}

/// The encoded data type of each variable that is only read and assigned.
fn convertible(nodes: &[Node<'_>], fetches: &[String]) -> HashMap<String, Vec<u8>> {
    let variables = nodes.iter().filter(|node| node.op == "VariableV2" || node.op == "Variable");
    let mut types: HashMap<_, _> = variables
        .filter_map(|node| Some((node.name.to_string(), node.attrs.get("dtype")?.to_vec())))
        .collect();
    let assigned: HashMap<_, _> = nodes
        .iter()
        .filter(|node| assignment(node).is_some())
        .filter_map(|node| Some((&*node.name, target(node)?)))
        .collect();
    for node in nodes {
        let takes_reference =
            Signature::find(&node.op).is_none_or(|op| op.inputs().any(|input| input.is_ref()));
        for (index, source) in node
            .inputs
            .iter()
            .map(|input| split_port(input).0)
            .enumerate()
            .filter(|_| takes_reference)
        {
            match (assignment(node), assigned.get(source)) {
                (Some(_), _) if index > 0 => {}
                (Some(_), None) => {}
                (_, variable) => drop(types.remove(*variable.unwrap_or(&source))),
            }
        }
    }
    fetches.iter().for_each(|fetch| drop(types.remove(split_port(fetch).0)));
    types
}

/// The op on resources that does what `node` does to a reference.
fn assignment(node: &Node<'_>) -> Option<&'static str> {
    match &*node.op {
        "Assign" => Some("AssignVariableOp"),
        "AssignAdd" => Some("AssignAddVariableOp"),
        "AssignSub" => Some("AssignSubVariableOp"),
        _ => None,
    }
}

fn target<'n>(assignment: &'n Node<'_>) -> Option<&'n str> {
    Some(split_port(assignment.inputs.first()?).0)
}

fn read<'a>(name: String, variable: &str, ty: &[u8]) -> Node<'a> {
    let attrs = Attrs(vec![("dtype".into(), ty.to_vec().into())]);
    Node { inputs: vec![variable.to_owned().into()], attrs, ..Node::new(name, "ReadVariableOp") }
}
