//! The rules of control flow with regions.

use super::check::{Check, ensure};
use crate::ops::Yield;
use crate::{Tf, keys};
use atoll_ir_core::ops::OPERAND_SEGMENT_SIZES;
use atoll_ir_core::{Attr, Result, Type, Value};

/// The arguments of a region's only block, and what it yields.
fn region<'a>(c: Check<'a>, index: usize) -> Result<(&'a [Value], &'a [Value])> {
    let blocks = c.ir.blocks(c.ir.regions(c.op)[index]);
    ensure!(c, blocks.len() == 1, "needs one block in region {index}, but has {}", blocks.len());
    let end = c.ir.block_terminator(blocks[0]);
    if !c.ir.isa::<Yield>(end) {
        let error = c.error(format_args!("needs region {index} to end in `tf.Yield`"));
        return Err(error.note(c.ir.loc(end), "it ends here"));
    }
    Ok((c.ir.args(blocks[0]), c.ir.operands(end)))
}

pub(super) fn yield_parent(c: Check<'_>) -> Result {
    use Tf::{CaseRegion, GeneratorDatasetRegion, IfRegion, WhileRegion};
    let parent = c.ir.parent_op(c.op).and_then(|parent| Tf::of(c.ir, parent));
    let fits = matches!(parent, Some(CaseRegion | GeneratorDatasetRegion | IfRegion | WhileRegion));
    ensure!(c, fits, "can only end a region of a `tf` op, such as `tf.IfRegion`");
    Ok(())
}

pub(super) fn branch_index(c: Check<'_>) -> Result {
    let [branch_index] = c.operands();
    branch_index.expect_rank(0)
}

pub(super) fn case_region(c: Check<'_>) -> Result {
    ensure!(c, !c.ir.regions(c.op).is_empty(), "needs at least one region");
    branch_index(c)?;
    branch_regions(c)
}

pub(super) fn branch_regions(c: Check<'_>) -> Result {
    for index in 0..c.ir.regions(c.op).len() {
        let (args, yielded) = region(c, index)?;
        ensure!(c, args.is_empty(), "has arguments in region {index}, but passes it none");
        c.flows(
            (format_args!("what region {index} yields"), c.types(yielded)),
            ("its results", c.types(c.outputs)),
        )?;
    }
    Ok(())
}

pub(super) fn while_region(c: Check<'_>) -> Result {
    let ((cond_args, decided), (body_args, yielded)) = (region(c, 0)?, region(c, 1)?);
    let decides = decided.first().is_some_and(|&flag| {
        c.ir.ty(flag).rank() == Some(0) && c.ir.ty(flag).element() == Type::I1
    });
    ensure!(c, decides, "needs its condition to yield a `tensor<i1>`");
    let forwards = decided.len() == 1 || decided[1..] == *cond_args;
    ensure!(
        c,
        forwards,
        "needs its condition to yield all its arguments after the `tensor<i1>`, or none"
    );
    loop_types(c, &c.ir.types(cond_args), &c.ir.types(body_args), &c.ir.types(yielded))
}

/// Checks each way that a value takes into, around and out of a loop.
pub(super) fn loop_types(c: Check<'_>, cond: &[Type], body: &[Type], next: &[Type]) -> Result {
    let operands = ("its operands", c.types(c.inputs));
    let results = ("its results", c.types(c.outputs));
    let cond = ("the condition's arguments", cond.iter().copied());
    let body = ("the body's arguments", body.iter().copied());
    let next = ("the body's results", next.iter().copied());
    // Values that may change shape can leave the loop with another shape than they entered with.
    if !c.ir.has_attr(c.op, keys::SHAPE_INVARIANT) {
        c.flows(operands.clone(), results.clone())?;
    }
    c.flows(operands.clone(), cond.clone())?;
    c.flows(operands, body.clone())?;
    c.flows(next.clone(), results.clone())?;
    c.flows(cond.clone(), results.clone())?;
    c.flows(body.clone(), results)?;
    c.flows(cond.clone(), body.clone())?;
    c.flows(next.clone(), cond)?;
    c.flows(next, body)
}

pub(super) fn generator_region(c: Check<'_>) -> Result {
    let (init_args, _) = region(c, 0)?;
    for index in 1..3 {
        region(c, index)?;
    }
    let sizes = c.attr(OPERAND_SEGMENT_SIZES).and_then(Attr::to_ints).unwrap_or_default();
    let given = &c.inputs[..sizes.first().map_or(0, |&size| size as usize)];
    c.flows(
        ("its first operands", c.types(given)),
        ("the arguments of region 0", c.types(init_args)),
    )
}
