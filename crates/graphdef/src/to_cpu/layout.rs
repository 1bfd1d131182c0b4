//! Turns the ops that spread a tensor over cores, or put it together, into splits and joins.
//!
//! Each function returns the node that takes the place of the one that it is given.

use super::variables::Usage;
use crate::graph::builder::{Builder, assign, identities, identity, read};
use crate::graph::program::FunctionId;
use crate::graph::{Node, NodeId, Output, Role};
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;

/// Into how many parts each axis is cut. Parts are listed with the last axis changing fastest.
struct Tiling(Vec<(i64, usize)>);

pub(super) fn is_partitioned_input(node: &Node) -> bool {
    node.op == "TPUPartitionedInput" || node.op == "TPUPartitionedInputV2"
}

/// `usage` is what is done with its result, if that is a variable.
pub(super) fn partitioned_input(
    b: &mut Builder<'_>,
    node: &Node,
    function: FunctionId,
    usage: Option<&Usage>,
) -> Result<Node> {
    let (ty, first) = (node.ty("T")?, node.first_input()?);
    if node.is_set("is_packed") && node.ints("partition_dims")?.iter().any(|&count| count > 1) {
        return Err(
            node.error("packs different shards into one input, which holds only one on a CPU")
        );
    }
    let tiling = Tiling::of_partitions(node, node.inputs.len())?;
    if !types::is_resource(ty) && !tiling.0.is_empty() {
        return Ok(identity(tiling.join(b, &node.inputs, ty), ty));
    }
    let (Some(usage), false) = (usage, tiling.0.is_empty()) else {
        return Ok(identity(first, ty).after(arrivals(b, &node.inputs[1..], ty)));
    };
    if usage.device_writes || usage.host_writes {
        return Err(node
            .error("writes a variable that is sharded over cores")
            .help("export the model with whole variables, or for inference only"));
    }
    let element = usage.element;
    let read_shard = |&shard| b.add(read(shard, element).after(node.controls.clone()));
    let shards = Vec::from_iter(node.inputs.iter().map(read_shard));
    let whole = tiling.join(b, &shards, element);
    let copy = b.add(b.temporary(function, element));
    let filled = b.add(assign(copy, whole, element));
    Ok(identity(copy, ty).after([filled.node]))
}

/// Nodes that run once `unused` have come. A cluster waits for the inputs of all its cores, and so
/// for the effects that lead to them.
fn arrivals(b: &mut Builder<'_>, unused: &[Output], ty: Type) -> Vec<NodeId> {
    let mut arrivals = Vec::new();
    for &input in unused {
        let source = &b.graph[input.node];
        if source.role() == Role::Argument || source.sources().next().is_some() {
            arrivals.push(b.add_as("other_core", identity(input, ty)).node);
        }
    }
    arrivals
}

pub(super) fn partitioned_output(b: &mut Builder<'_>, node: &Node) -> Result<Node> {
    let ([input], ty, count) = (node.operands()?, node.ty("T")?, node.core_count("num_splits")?);
    let parts = Tiling::of_partitions(node, count)?.split(b, input, ty);
    Ok(identities(parts.into_iter().cycle().take(count), &vec![ty; count]))
}

/// For `XlaSplitND` and `ReadVariableXlaSplitND`.
pub(super) fn split(b: &mut Builder<'_>, node: &Node) -> Result<Node> {
    let ([mut whole], ty) = (node.operands()?, node.ty("T")?);
    let tiling = Tiling::new(node, &node.ints("num_splits")?, node.core_count("N")?)?;
    if node.op == "ReadVariableXlaSplitND" {
        whole = b.add(read(whole, ty).after(node.controls.clone()));
    }
    let paddings = node.ints("paddings")?;
    if paddings.iter().any(|&size| size != 0) {
        let table = Type::tensor(&[paddings.len() as i64, 2], Type::I32);
        let pairs =
            b.constant(Dense::from_ints(table, paddings.iter().flat_map(|&size| [0, size])));
        whole = b.add(Node::new("Pad", [whole, pairs]).with("T", ty).with("Tpaddings", Type::I32));
    }
    let parts = tiling.split(b, whole, ty);
    let types = vec![ty; parts.len()];
    Ok(identities(parts, &types))
}

/// For `XlaConcatND` and `AssignVariableXlaConcatND`.
pub(super) fn concat(b: &mut Builder<'_>, node: &Node) -> Result<Node> {
    let (ty, first) = (node.ty("T")?, node.first_input()?);
    let is_assignment = node.op == "AssignVariableXlaConcatND";
    let parts = &node.inputs[usize::from(is_assignment)..];
    let mut whole = Tiling::new(node, &node.ints("num_concats")?, parts.len())?.join(b, parts, ty);
    let paddings = node.ints("paddings")?;
    if paddings.iter().any(|&size| size != 0) {
        let (shape, padding) =
            (b.shape(whole, ty), b.constant(Dense::vector(Type::I32, &paddings)));
        let size = b.add(Node::new("Sub", [shape, padding]).with("T", Type::I32));
        let start = b.constant(Dense::vector(Type::I32, &vec![0; paddings.len()]));
        whole =
            b.add(Node::new("Slice", [whole, start, size]).with("T", ty).with("Index", Type::I32));
    }
    Ok(if is_assignment { assign(first, whole, ty) } else { identity(whole, ty) })
}

impl Tiling {
    fn new(node: &Node, cuts: &[i64], parts: usize) -> Result<Tiling> {
        let total =
            cuts.iter().try_fold(1usize, |total, &cut| total.checked_mul(cut.try_into().ok()?));
        if parts == 0 || total != Some(parts) {
            return Err(
                node.error(format_args!("has {parts} parts, but cuts its axes into {cuts:?}"))
            );
        }
        let axes = (0..).zip(cuts).filter(|(_, cut)| **cut > 1);
        Ok(Tiling(axes.map(|(axis, &cut)| (axis, cut as usize)).collect()))
    }

    /// No axis is cut if each of the `parts` is a copy of the whole.
    fn of_partitions(node: &Node, parts: usize) -> Result<Tiling> {
        if !node.op.ends_with("V2") {
            let axis = node.int("partition_dim")?;
            return Ok(Tiling(if axis >= 0 && parts > 1 {
                vec![(axis, parts)]
            } else {
                Vec::new()
            }));
        }
        match &node.ints("partition_dims")?[..] {
            [] => Ok(Tiling(Vec::new())),
            cuts => Tiling::new(node, cuts, parts),
        }
    }

    fn split(&self, b: &mut Builder<'_>, whole: Output, ty: Type) -> Vec<Output> {
        let mut parts = vec![whole];
        for &(axis, count) in &self.0 {
            parts = parts.into_iter().flat_map(|part| b.split(part, ty, axis, count)).collect();
        }
        parts
    }

    fn join(&self, b: &mut Builder<'_>, parts: &[Output], ty: Type) -> Output {
        let mut parts = parts.to_vec();
        for &(axis, count) in self.0.iter().rev() {
            parts = parts.chunks(count).map(|row| b.concat(row, ty, axis)).collect();
        }
        parts[0]
    }
}
