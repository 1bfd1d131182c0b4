//! Turns the reference variables of TensorFlow 1 into resources. A variable that something other
//! than an assignment changes in place stays as it is.

use crate::value;
use atoll_dialect_tf::attrs;
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::prelude::*;
use atoll_proto::{Attrs, EncodedAttr, NodeDef, split_port};

/// `fetches` are tensors that are read from outside the graph.
pub(super) fn to_resources(nodes: Vec<NodeDef>, fetches: &[String]) -> Vec<NodeDef> {
    let types = convertible(&nodes, fetches);
    let mut converted = Vec::with_capacity(nodes.len());
    for mut node in nodes {
        let is_assignment = assignment(&node).is_some()
            && target(&node).is_some_and(|target| types.contains_key(target));
        let controls =
            Vec::from_iter(node.input.iter().filter(|input| input.starts_with('^')).cloned());
        for (index, input) in node.input.iter_mut().enumerate().skip(is_assignment.into()) {
            let variable = split_port(input).0;
            if let Some(ty) = types.get(variable) {
                let mut read = read(format!("{}/Read_{index}", node.name), variable, ty);
                read.input.extend(controls.iter().cloned());
                *input = read.name.clone();
                converted.push(read);
            }
        }
        if types.contains_key(&*node.name) {
            let shape = node.attr.get("shape").and_then(|shape| value::read(shape).ok());
            if node.op == "Variable" && shape == Some(attrs::shape(Some(&[]))) {
                let any = value::write(&attrs::shape(None)).unwrap_or_default();
                node.attr.insert("shape".into(), any);
            }
            node.op = "VarHandleOp".into();
            let shared_name = node.attr.get("shared_name").and_then(|name| value::read(name).ok());
            if shared_name.is_none_or(|name| name == "".into()) {
                let name = value::write(&(&*node.name).into()).unwrap_or_default();
                node.attr.insert("shared_name".into(), name);
            }
            node.attr.remove(crate::OUTPUT_SHAPES);
        } else if let (true, Some(op), Some(variable)) =
            (is_assignment, assignment(&node), target(&node))
        {
            // The old op also gives the new value, under the name that others know.
            let name = format!("{}/{op}", node.name);
            let mut result = read(node.name.to_string(), variable, &types[variable]);
            result.input.push(format!("^{name}"));
            (node.name, node.op, node.attr) = (name, op.into(), result.attr.clone());
            converted.push(result);
        }
        converted.push(node);
    }
    converted
}

/// The encoded data type of each variable that is only read and assigned.
fn convertible(nodes: &[NodeDef], fetches: &[String]) -> HashMap<String, EncodedAttr> {
    let variables = nodes.iter().filter(|node| node.op == "VariableV2" || node.op == "Variable");
    let mut types: HashMap<_, _> = variables
        .filter_map(|node| Some((node.name.to_string(), node.attr.get("dtype")?.clone())))
        .collect();
    let assigned: HashMap<_, _> = nodes
        .iter()
        .filter(|node| assignment(node).is_some())
        .filter_map(|node| Some((&*node.name, target(node)?)))
        .collect();
    for node in nodes {
        let takes_reference =
            Signature::find(&node.op).is_none_or(|op| op.inputs().any(|input| input.is_ref()));
        if !takes_reference {
            continue;
        }
        for (index, source) in node.input.iter().map(|input| split_port(input).0).enumerate() {
            match (assignment(node), assigned.get(source)) {
                (Some(_), _) if index > 0 => {}
                (Some(_), None) => {}
                (_, variable) => drop(types.remove(*variable.unwrap_or(&source))),
            }
        }
    }
    for fetch in fetches {
        types.remove(split_port(fetch).0);
    }
    types
}

/// The op on resources that does what `node` does to a reference.
fn assignment(node: &NodeDef) -> Option<&'static str> {
    match &*node.op {
        "Assign" => Some("AssignVariableOp"),
        "AssignAdd" => Some("AssignAddVariableOp"),
        "AssignSub" => Some("AssignSubVariableOp"),
        _ => None,
    }
}

fn target(assignment: &NodeDef) -> Option<&str> {
    Some(split_port(assignment.input.first()?).0)
}

fn read(name: String, variable: &str, ty: &EncodedAttr) -> NodeDef {
    let attr = Attrs::from([("dtype".into(), ty.clone())]);
    NodeDef { input: vec![variable.into()], attr, ..NodeDef::new(name, "ReadVariableOp") }
}
