//! The arguments of a function that is applied to a dataset: a state if it reduces, then the
//! components of an element, then what it captures.

use super::program::Binding;
use crate::prelude::*;
use atoll_dialect_tf::ops::{Identity, MapDataset, ReduceDataset, TakeWhileDataset};
use atoll_dialect_tf::{attrs, shape};

pub(super) fn binding(module: &Module, ir: &Body, op: Op) -> Option<Binding> {
    let key = if ir.isa::<TakeWhileDataset>(op) { TakeWhileDataset::PREDICATE } else { keys::F };
    let callee = module.callee(ir, op, key)?;
    let (&dataset, operands) = ir.operands(op).split_first()?;
    let (state, element) = if ir.isa::<ReduceDataset>(op) {
        (outputs(ir, op)?, element(ir, dataset).unwrap_or_default())
    } else {
        (Vec::new(), element(ir, dataset)?)
    };
    let captured = ir.types(operands.get(state.len()..)?);
    let mut inputs = module[callee].func_inputs().to_vec();
    let (leading, trailing) = inputs
        .split_at_mut_checked(module[callee].func_inputs().len().checked_sub(captured.len())?)?;
    let pairs = leading.iter_mut().zip(state.into_iter().chain(element));
    for (input, found) in pairs.chain(trailing.iter_mut().zip(captured)) {
        *input = shape::refine(*input, found);
    }
    Some(Binding { callee, inputs })
}

/// The types of the components of an element, for the kinds of dataset that TensorFlow asks.
fn element(ir: &Body, mut dataset: Value) -> Option<Vec<Type>> {
    // Unreachable code may hold a cycle of identities.
    for _ in 0..ir.op_count() {
        let op = ir.defining_op(dataset)?;
        match Tf::of(ir, op)? {
            Tf::Identity => dataset = Identity::assume(op).input(ir),
            Tf::BatchDatasetV2
            | Tf::MapDataset
            | Tf::ParallelMapDataset
            | Tf::ParallelMapDatasetV2
            | Tf::RepeatDataset
            | Tf::TakeDataset => return outputs(ir, op),
            _ => break,
        }
    }
    None
}

/// Every dataset op declares its elements under the same two keys.
fn outputs(ir: &Body, op: Op) -> Option<Vec<Type>> {
    let shapes = ir.array_attr(op, MapDataset::OUTPUT_SHAPES)?;
    let pairs = shapes.iter().zip(ir.array_attr(op, MapDataset::OUTPUT_TYPES)?);
    pairs
        .map(|(shape, ty)| Some(Type::shaped(attrs::as_shape(shape)?.as_deref(), ty.as_type()?)))
        .collect()
}
