//! Makes a constant of each tensor that is restored. Only those that the result needs are read.

use crate::checkpoint::{Checkpoint, Slice};
use crate::graph::{Graph, Node, NodeId, Output};
use crate::value;
use atoll_dialect_tf::attrs;
use atoll_ir_core::DYNAMIC;
use atoll_ir_core::prelude::*;
use atoll_proto::{AttrValue, TensorProto};

/// A constant that has no value yet.
pub(super) struct Weight {
    constant: NodeId,
    pub key: String,
    /// Which part of the stored tensor it is, if not all.
    slice: String,
    /// The variable that it is the value of.
    pub owner: Option<Node>,
}

/// Puts constants in the place of the restore ops. `owners` are the variables of their tensors.
pub(super) fn split_restores(
    graph: &mut Graph,
    mut owners: HashMap<Output, Node>,
) -> Result<Vec<Weight>> {
    let (mut weights, mut constants) = (Vec::new(), HashMap::new());
    for id in graph.ids() {
        if graph[id].op != "RestoreV2" {
            continue;
        }
        let [_, keys, slices] = graph[id].operands()?;
        let elements = graph[id].types("dtypes")?;
        let keys = strings(&graph[keys.node], elements.len())?;
        let slices = strings(&graph[slices.node], elements.len())?;
        for (port, ((key, slice), element)) in
            keys.into_iter().zip(slices).zip(elements).enumerate()
        {
            let constant = Node::new("Const", [id; 0]).with("dtype", element);
            let constant =
                graph.add_after(id, constant.named(format!("{}/tensor", graph[id].name)));
            constants.insert(id.output(port), constant);
            weights.push(Weight { constant, key, slice, owner: owners.remove(&id.output(port)) });
        }
        graph.replace(id, Node::new("NoOp", [id; 0]));
    }
    for id in graph.ids() {
        for input in &mut graph[id].inputs {
            *input = constants.get(input).map_or(*input, |&constant| constant.into());
        }
    }
    Ok(weights)
}

/// Gives the constants that are left their values, and the names of their variables.
pub(super) fn read(
    graph: &mut Graph,
    weights: &[Weight],
    checkpoint: Option<&Checkpoint>,
) -> Result {
    for weight @ Weight { constant, owner, .. } in weights {
        if !graph.contains(*constant) {
            continue;
        }
        let node = owner.as_ref().unwrap_or(&graph[*constant]);
        let stored = read_one(weight, node, checkpoint)?;
        graph[*constant].attr.insert("value".into(), stored.into());
        if let Some(owner) = owner {
            graph.rename(*constant, &owner.name);
        }
    }
    Ok(())
}

pub(super) fn shared_name(variable: &Node) -> String {
    match variable.text("shared_name") {
        Some(name) if !name.is_empty() && !variable.is_anonymous() => name,
        _ => variable.name.clone(),
    }
}

/// What is stored for `weight`, which must fit `node`.
pub(super) fn read_one(
    weight: &Weight,
    node: &Node,
    checkpoint: Option<&Checkpoint>,
) -> Result<AttrValue> {
    let Some(checkpoint) = checkpoint else {
        return Err(node
            .error("has its value in a checkpoint, and the model came without one")
            .help("keep the .index and .data files with the model, or give --checkpoint"));
    };
    let Weight { key, slice, .. } = weight;
    let tensor = match Slice::parse(slice) {
        Some(slice) => checkpoint.read_slice(key, &slice)?,
        None if slice.is_empty() => checkpoint.read(key)?,
        None => return Err(node.error(format_args!("is restored from the bad slice `{slice}`"))),
    };
    expect_fit(node, key, &tensor)?;
    Ok(AttrValue { value: Some(tensor.into()), ..Default::default() })
}

fn expect_fit(node: &Node, key: &str, tensor: &TensorProto) -> Result {
    let element =
        value::element_type(tensor.dtype.to_i32()).map_err(|problem| node.error(problem))?;
    let sizes = Vec::from_iter(tensor.tensor_shape.sizes().into_iter().flatten());
    // The first kind of variable has an empty shape for an unknown one.
    let declared = if node.op == "Variable" { None } else { node.attr("shape") };
    let declared = declared.as_ref().and_then(attrs::as_shape).flatten();
    let fits = declared.as_deref().is_none_or(|declared| {
        declared.len() == sizes.len()
            && declared.iter().zip(&sizes).all(|(&size, &stored)| size == stored || size == DYNAMIC)
    });
    let wanted = node.ty("dtype")?;
    if fits && wanted == element {
        return Ok(());
    }
    let (wanted, stored) =
        (Type::shaped(declared.as_deref(), wanted), Type::tensor(&sizes, element));
    Err(node.error(format_args!("is a {wanted}, and `{key}` in the checkpoint is a {stored}")))
}

fn strings(node: &Node, count: usize) -> Result<Vec<String>> {
    node.expect("value", "a string for each tensor that is restored", |value| {
        let dense = value.as_dense().filter(|dense| dense.len() == count)?;
        let stored = dense.strings()?.iter().map(|string| string.to_str_lossy().into_owned());
        Some(stored.cycle().take(count).collect())
    })
}
