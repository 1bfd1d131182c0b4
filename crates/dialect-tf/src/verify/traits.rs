//! The relations between operand and result types that whole families of ops declare.

use super::check::{Check, dims_agree, ensure};
use crate::types::{self, Dims};
use crate::{Tf, TfTraits};
use atoll_ir_core::{Result, Type};
use smallvec::SmallVec;

const RELATIONS: TfTraits = TfTraits::SAME_TYPE
    .union(TfTraits::SAME_ELEMENT_TYPE)
    .union(TfTraits::SAME_EXACT_ELEMENT_TYPE)
    .union(TfTraits::SAME_SHAPE)
    .union(TfTraits::OPERANDS_MATCH_RESULT)
    .union(TfTraits::BROADCASTS);

pub(super) fn verify(c: Check<'_>) -> Result {
    let mut traits = c.kind.traits();
    // TensorFlow declares this one as a constraint, which the table of traits does not show.
    if c.kind == Tf::StopGradient {
        traits |= TfTraits::SAME_TYPE;
    }
    let keeps_elements = keeps_element_type(c.kind);
    // Most often all the types are one, which satisfies every relation.
    if !(keeps_elements || traits.intersects(RELATIONS)) || all_equal(c.all_types()) {
        return Ok(());
    }
    if keeps_elements {
        let (input, output) = (c.operand(0).ty, c.output(0));
        let is_same = input.element() == output.element();
        ensure!(c, is_same, "turns `{input}` into `{output}`, but keeps the element type");
    }
    if traits.contains(TfTraits::SAME_TYPE) {
        let all = SmallVec::<[Type; 4]>::from_iter(c.all_types());
        relate(c, types::cast_compatible(&all), "compatible types")?;
    }
    if traits.contains(TfTraits::SAME_EXACT_ELEMENT_TYPE) {
        relate(c, all_equal(c.all_types().map(Type::element)), "one element type")?;
    }
    if traits.contains(TfTraits::SAME_ELEMENT_TYPE) {
        let elements = c.all_types().map(|ty| types::drop_ref(ty.element()));
        relate(c, all_equal(elements), "one element type")?;
    }
    if traits.intersects(TfTraits::SAME_SHAPE | TfTraits::OPERANDS_MATCH_RESULT) {
        let output = c.output(0);
        let agree = c.types(c.inputs).all(|ty| types::shapes_compatible(ty, output));
        relate(c, agree, "compatible shapes")?;
    }
    if traits.contains(TfTraits::OPERANDS_MATCH_RESULT) {
        let output = c.output(0).element();
        let matches = |ty: Type| types::merge(ty.element(), output).is_some();
        relate(c, c.types(c.inputs).all(matches), "compatible element types")?;
    }
    if traits.contains(TfTraits::BROADCASTS) { broadcasts(c) } else { Ok(()) }
}

/// Whether the first result has exactly the element type of the first operand.
fn keeps_element_type(kind: Tf) -> bool {
    matches!(kind, Tf::Slice)
}

fn all_equal(mut types: impl Iterator<Item = Type>) -> bool {
    types.next().is_none_or(|first| types.all(|ty| ty == first))
}

fn relate(c: Check<'_>, holds: bool, relation: &str) -> Result {
    let all = || Vec::from_iter(c.all_types().map(Type::text)).join("`, `");
    ensure!(c, holds, "needs {relation} for its operands and results, but has `{}`", all());
    Ok(())
}

/// Checks that the operands broadcast, and that the result could have the shape this gives.
pub(super) fn broadcasts(c: Check<'_>) -> Result {
    let mut dims = Dims::new();
    for (index, ty) in c.types(c.inputs).enumerate() {
        let Some(wider) = types::broadcast_dims(&dims, ty.shape().unwrap_or_default()) else {
            let before = ty.with_shape(&dims);
            return Err(
                c.error(format_args!("cannot broadcast operand {index}, `{ty}`, with `{before}`"))
            );
        };
        dims = wider;
    }
    let output = c.output(0);
    let Some(shape) = output.shape() else { return Ok(()) };
    // The result may have more dimensions than the operands, but its last must be theirs.
    let last = &shape[shape.len().saturating_sub(dims.len())..];
    ensure!(
        c,
        dims_agree(last, &dims),
        "has a result of type `{output}`, but computes `{}`",
        output.with_shape(&dims)
    );
    Ok(())
}
