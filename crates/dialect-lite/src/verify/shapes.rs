//! How the shapes of an op's operands and results must go together. A size that is not known fits
//! any other.

use super::dims::{Check, axis};
use super::{indexing, products};
use crate::keys::AXIS;
use crate::table::{Shapes, Tfl};
use atoll_dialect_tf::types::{broadcast_dims, merge_dims};
use atoll_ir_core::{Body, DYNAMIC, Op, Type};

pub(super) fn check(ir: &Body, op: Op, kind: Tfl) -> Check {
    let (inputs, outputs) = (ir.operand_types(op), ir.result_types(op));
    let int = |key| ir.int_attr(op, key).unwrap_or_default();
    let count = |key, found: usize, what| match int(key) {
        wanted if wanted == found as i64 => Ok(()),
        wanted => Err(format!("has {found} {what}(s), but its `{key}` is {wanted}")),
    };
    match (kind, kind.row().shapes) {
        (_, Shapes::Same) => same(inputs.iter().chain(&outputs).copied()),
        (_, Shapes::Broadcast) => broadcast(&inputs, outputs[0]),
        (Tfl::Pack, _) => {
            count("values_count", inputs.len(), "operand")?;
            same(inputs.iter().copied())?;
            inputs[0].rank().map_or(Ok(()), |rank| axis(int(AXIS), rank + 1).map(drop))
        }
        (Tfl::Unpack, _) => {
            count("num", outputs.len(), "result")?;
            unpack(inputs[0], int(AXIS), &outputs)
        }
        (Tfl::Split | Tfl::SplitV, _) => {
            count("num_splits", outputs.len(), "result")?;
            indexing::split(ir, op)
        }
        (Tfl::Concatenation, _) => concatenation(&inputs, int(AXIS), outputs[0]),
        (Tfl::Reshape, _) => indexing::reshape(ir, op),
        (Tfl::Transpose, _) => indexing::transpose(ir, op),
        (Tfl::Slice, _) => indexing::slice(ir, op),
        (Tfl::Pad | Tfl::Padv2, _) => indexing::pad(inputs[0], inputs[1]),
        (Tfl::ScatterNd, _) => indexing::scatter(ir, op),
        (Tfl::FullyConnected, _) => products::fully_connected(inputs[0], inputs[1], &outputs),
        (Tfl::BatchMatmul, _) => products::batch_matmul(ir, op),
        (Tfl::Conv2D, _) => products::convolution(ir, op),
        (Tfl::TransposeConv, _) => products::transposed_convolution(ir, op),
        _ => Ok(()),
    }
}

fn same(types: impl Iterator<Item = Type>) -> Check {
    let mut ranked = types.filter_map(|ty| Some((ty, ty.shape()?)));
    let Some((first, shape)) = ranked.next() else { return Ok(()) };
    match ranked.find(|(_, other)| merge_dims(shape, other).is_none()) {
        Some((other, _)) => Err(format!("needs the same shape for `{first}` and `{other}`")),
        None => Ok(()),
    }
}

fn broadcast(inputs: &[Type], output: Type) -> Check {
    let mut shape = Vec::new();
    for input in inputs {
        let Some(own) = input.shape() else { continue };
        let wider = broadcast_dims(&shape, own);
        shape = wider
            .ok_or_else(|| format!("cannot broadcast `{input}` with its other operands"))?
            .to_vec();
    }
    let is_known = inputs.iter().all(|input| input.shape().is_some());
    let fits = |own: &[i64]| {
        own.len() >= shape.len() && merge_dims(&own[own.len() - shape.len()..], &shape).is_some()
    };
    if is_known && !output.shape().is_none_or(fits) {
        return Err(format!(
            "returns `{output}`, but its operands broadcast to `{}`",
            output.with_shape(&shape)
        ));
    }
    Ok(())
}

fn unpack(input: Type, along: i64, outputs: &[Type]) -> Check {
    let Some(shape) = input.shape() else { return Ok(()) };
    let mut shape = shape.to_vec();
    shape.remove(axis(along, shape.len())?);
    same([input.with_shape(&shape)].into_iter().chain(outputs.iter().copied()))
}

fn concatenation(inputs: &[Type], along: i64, output: Type) -> Check {
    let Some(whole) = output.shape() else { return Ok(()) };
    let (along, mut sum) = (axis(along, whole.len())?, Some(0i64));
    let mut slice = whole.to_vec();
    slice[along] = DYNAMIC;
    for input in inputs {
        let size = match input.shape() {
            Some(shape) if merge_dims(shape, &slice).is_some() => shape[along],
            Some(_) => return Err(format!("cannot make `{output}` of `{input}`")),
            None => DYNAMIC,
        };
        sum = if size == DYNAMIC { None } else { sum.and_then(|sum| sum.checked_add(size)) };
    }
    match sum {
        Some(sum) if whole[along] != DYNAMIC && whole[along] != sum => {
            Err(format!("returns `{output}`, but its operands add up to {sum} along axis {along}"))
        }
        _ => Ok(()),
    }
}
