//! Turns the reference variables of TensorFlow 1 into resources. A variable that something other
//! than an assignment changes in place stays as it is.

use crate::keys::OUTPUT_SHAPES;
use crate::value;
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::{attrs, keys};
use atoll_ir_core::prelude::*;
use atoll_proto::{Attrs, EncodedAttr, NodeDef, split_port};

/// The encoded data type of each variable, by name.
type Variables = HashMap<String, EncodedAttr>;

/// `fetches` are tensors that are read from outside the graph.
pub(crate) fn to_resources(nodes: Vec<NodeDef>, fetches: &[String]) -> Vec<NodeDef> {
    let variables = convertible(&nodes, fetches);
    let mut converted = Vec::with_capacity(nodes.len());
    for mut node in nodes {
        let assigned = assignment(&node).and_then(|(op, target)| {
            let (variable, ty) = variables.get_key_value(target)?;
            Some((op, variable, ty))
        });
        let first_read = usize::from(assigned.is_some());
        add_reads(&mut node, first_read, &variables, &mut converted);
        if variables.contains_key(&node.name) {
            make_handle(&mut node);
        } else if let Some((op, variable, ty)) = assigned {
            // The old op also gives the new value, under the name that others know.
            let mut result = read(node.name.clone(), variable, ty);
            node.name = format!("{}/{op}", node.name);
            node.op = op.into();
            node.attr = result.attr.clone();
            result.input.push(format!("^{}", node.name));
            converted.push(result);
        }
        converted.push(node);
    }
    converted
}

/// The variables that are only read and assigned.
fn convertible(nodes: &[NodeDef], fetches: &[String]) -> Variables {
    let mut variables = Variables::default();
    // An assignment gives the reference that it was given.
    let mut aliases = HashMap::new();
    for node in nodes {
        if matches!(&*node.op, "Variable" | "VariableV2")
            && let Some(ty) = node.attr.get("dtype")
        {
            variables.insert(node.name.clone(), ty.clone());
        } else if let Some((_, target)) = assignment(node) {
            aliases.insert(&*node.name, target);
        }
    }
    for node in nodes {
        if let Some((_, target)) = assignment(node) {
            if let Some(&variable) = aliases.get(target) {
                variables.remove(variable);
            }
        } else if takes_reference(node) {
            for input in &node.input {
                let source = split_port(input).0;
                variables.remove(aliases.get(source).copied().unwrap_or(source));
            }
        }
    }
    for fetch in fetches {
        variables.remove(split_port(fetch).0);
    }
    variables
}

fn takes_reference(node: &NodeDef) -> bool {
    Signature::find(&node.op).is_none_or(|op| op.inputs().any(|input| input.is_ref()))
}

/// The op on resources that does what `node` does to a reference, and the node that gives that.
fn assignment(node: &NodeDef) -> Option<(&'static str, &str)> {
    let op = match &*node.op {
        "Assign" => "AssignVariableOp",
        "AssignAdd" => "AssignAddVariableOp",
        "AssignSub" => "AssignSubVariableOp",
        _ => return None,
    };
    Some((op, split_port(node.input.first()?).0))
}

/// Gives `node` the value of each variable among its inputs from `first` on.
fn add_reads(node: &mut NodeDef, first: usize, variables: &Variables, out: &mut Vec<NodeDef>) {
    let controls = Vec::from_iter(node.input.iter().filter(|it| it.starts_with('^')).cloned());
    for (index, input) in node.input.iter_mut().enumerate().skip(first) {
        let variable = split_port(input).0;
        if let Some(ty) = variables.get(variable) {
            let mut read = read(format!("{}/Read_{index}", node.name), variable, ty);
            read.input.extend_from_slice(&controls);
            input.clone_from(&read.name);
            out.push(read);
        }
    }
}

fn make_handle(node: &mut NodeDef) {
    let get = |node: &NodeDef, key: &str| value::read(node.attr.get(key)?).ok();
    let set = |node: &mut NodeDef, key: &str, attr: Attr| {
        node.attr.insert(key.into(), value::write(&attr).unwrap_or_default());
    };
    // On the oldest op an empty shape means any shape.
    if node.op == "Variable" && get(node, "shape") == Some(attrs::shape(Some(&[]))) {
        set(node, "shape", attrs::shape(None));
    }
    if get(node, keys::SHARED_NAME).is_none_or(|name| name == "".into()) {
        let name = node.name.as_str().into();
        set(node, keys::SHARED_NAME, name);
    }
    node.attr.remove(OUTPUT_SHAPES);
    node.op = "VarHandleOp".into();
}

fn read(name: String, variable: &str, ty: &EncodedAttr) -> NodeDef {
    let attr = Attrs::from([("dtype".into(), ty.clone())]);
    NodeDef { input: vec![variable.into()], attr, ..NodeDef::new(name, "ReadVariableOp") }
}
