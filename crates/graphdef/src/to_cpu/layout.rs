//! Turns the ops that spread a tensor over cores, or put it together, into splits and joins.

use super::net::Net;
use super::node::{assign, identities, identity, op, read};
use super::variables::Usages;
use crate::legacy::op_type::MAX_TENSORS;
use crate::legacy::proto::Node;
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;

/// Into how many parts each axis is cut. Parts are listed with the last axis changing fastest.
struct Grid(Vec<(i64, usize)>);

/// The node that replaces `node`, if that is one of these ops.
pub(super) fn lower<'a>(
    net: &mut Net<'a>,
    node: &Node<'a>,
    usages: &Usages<'_>,
) -> Result<Option<Node<'a>>> {
    Ok(Some(match &*node.op {
        "TPUPartitionedInput" | "TPUPartitionedInputV2" => partitioned_input(net, node, usages)?,
        "TPUPartitionedOutput" | "TPUPartitionedOutputV2" => {
            let ([input], ty, count) =
                (node.operands()?, node.ty("T")?, count(node, "num_splits")?);
            let parts = Grid::of_partitions(node, count)?.split(net, input, ty);
            identities(parts.iter().cycle().take(count), &vec![ty; count])
        }
        "XlaSplitND" | "ReadVariableXlaSplitND" => {
            let ([input], ty) = (node.operands()?, node.ty("T")?);
            let grid = Grid::new(node, &node.ints("num_splits")?, count(node, "N")?)?;
            let mut whole = input.to_owned();
            if node.op != "XlaSplitND" {
                whole = net.add(read(input, ty).after(node.controls()));
            }
            let paddings = node.ints("paddings")?;
            if paddings.iter().any(|&size| size != 0) {
                let pairs = paddings.iter().flat_map(|&size| [0, size]);
                let pairs = net.constant(Dense::from_ints(
                    Type::tensor(&[paddings.len() as i64, 2], Type::I32),
                    pairs,
                ));
                whole =
                    net.add(op("Pad", [whole, pairs]).with("T", ty).with("Tpaddings", Type::I32));
            }
            let parts = grid.split(net, &whole, ty);
            identities(&parts, &vec![ty; parts.len()])
        }
        "XlaConcatND" => identity(&unpadded_join(net, node, 0)?, node.ty("T")?),
        "AssignVariableXlaConcatND" => {
            let whole = unpadded_join(net, node, 1)?;
            assign(&node.data()[0], &whole, node.ty("T")?)
        }
        _ => return Ok(None),
    }))
}

fn partitioned_input<'a>(
    net: &mut Net<'a>,
    node: &Node<'a>,
    usages: &Usages<'_>,
) -> Result<Node<'a>> {
    let (ty, mut parts) =
        (node.ty("T")?, Vec::from_iter(node.data().iter().map(|edge| edge.to_string())));
    if let ([only], Some(Attr::Bool(true))) = (&parts[..], node.attr("is_packed")) {
        if Grid::new(node, &node.ints("partition_dims")?, 1).is_err() {
            return Err(
                node.error("packs different shards into one input, which holds only one on a CPU")
            );
        }
        parts = vec![only.clone()];
    }
    let grid = Grid::of_partitions(node, parts.len())?;
    let usage = usages.get(&(&*node.name, 0)).filter(|_| !grid.0.is_empty());
    match (types::is_resource(ty), usage) {
        (false, _) => Ok(identity(&grid.join(net, parts, ty), ty)),
        (true, None) => Ok(identity(&parts[0], ty)),
        (true, Some(usage)) if usage.is_written => Err(node
            .error("writes a variable that is sharded over cores")
            .help("export the model with whole variables, or for inference only")),
        (true, Some(&super::variables::Usage { element, .. })) => {
            let shards = parts
                .iter()
                .map(|part| net.add(read(part, element).after(node.controls())))
                .collect();
            let (whole, copy) =
                (grid.join(net, shards, element), net.add_source(net.temporary(element)));
            Ok(identity(&copy, ty).after([net.add(assign(&copy, &whole, element))]))
        }
    }
}

/// Joins the inputs of `node` from `first` on, and cuts off the padding.
fn unpadded_join<'a>(net: &mut Net<'a>, node: &Node<'a>, first: usize) -> Result<String> {
    let (ty, parts) = (
        node.ty("T")?,
        Vec::from_iter(node.data().iter().skip(first).map(|edge| edge.to_string())),
    );
    let whole = Grid::new(node, &node.ints("num_concats")?, parts.len())?.join(net, parts, ty);
    let paddings = node.ints("paddings")?;
    if paddings.iter().all(|&size| size == 0) {
        return Ok(whole);
    }
    let shape = net.add(op("Shape", [&whole]).with("T", ty).with("out_type", Type::I32));
    let cut = net.constant(Dense::vector(Type::I32, &paddings));
    let size = net.add(op("Sub", [shape, cut]).with("T", Type::I32));
    let start = net.constant(Dense::vector(Type::I32, &vec![0; paddings.len()]));
    Ok(net.add(op("Slice", [whole, start, size]).with("T", ty).with("Index", Type::I32)))
}

/// An attribute that says how many tensors or replicas there are.
pub(super) fn count(node: &Node<'_>, key: &str) -> Result<usize> {
    node.expect(key, &format!("a count from 1 to {MAX_TENSORS}"), |attr| {
        usize::try_from(attr.as_int()?).ok().filter(|count| (1..=MAX_TENSORS).contains(count))
    })
}

impl Grid {
    fn new(node: &Node<'_>, cuts: &[i64], parts: usize) -> Result<Grid> {
        let total =
            cuts.iter().try_fold(1usize, |total, &cut| total.checked_mul(cut.try_into().ok()?));
        if parts == 0 || total != Some(parts) {
            return Err(
                node.error(format_args!("has {parts} parts, but cuts its axes into {cuts:?}"))
            );
        }
        Ok(Grid(
            (0..)
                .zip(cuts)
                .filter(|(_, cut)| **cut > 1)
                .map(|(axis, &cut)| (axis, cut as usize))
                .collect(),
        ))
    }

    /// No axis is cut if each of the `parts` is a copy of the whole.
    fn of_partitions(node: &Node<'_>, parts: usize) -> Result<Grid> {
        if parts == 0 {
            return Err(node.error("has no inputs"));
        }
        if !node.op.ends_with("V2") {
            let axis = node.int("partition_dim")?;
            return Ok(Grid(Vec::from_iter((axis >= 0 && parts > 1).then_some((axis, parts)))));
        }
        match &node.ints("partition_dims")?[..] {
            [] => Ok(Grid(Vec::new())),
            cuts => Grid::new(node, cuts, parts),
        }
    }

    fn split(&self, net: &mut Net<'_>, whole: &str, ty: Type) -> Vec<String> {
        self.0.iter().fold(vec![whole.to_owned()], |parts, &(axis, count)| {
            parts.iter().flat_map(|part| net.split(part, ty, axis, count)).collect()
        })
    }

    fn join(&self, net: &mut Net<'_>, parts: Vec<String>, ty: Type) -> String {
        let mut joined = self.0.iter().rev().fold(parts, |parts, &(axis, count)| {
            parts.chunks(count).map(|row| net.concat(row, ty, axis)).collect()
        });
        joined.swap_remove(0)
    }
}
