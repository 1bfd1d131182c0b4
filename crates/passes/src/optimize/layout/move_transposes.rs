//! Moves transposes past the ops that do not mind, until they meet and cancel.
//!
//! ```text
//! "tf.Transpose"("tf.Relu"(%x), %p)   <=>   "tf.Relu"("tf.Transpose"(%x, %p))
//! ```
//!
//! On their way down they also pass pads, means, pools and batch norms, which adapt to them.

use super::formats::{Format, inverse, may_have_rank, permuted, permuted_type, transpose};
use crate::prelude::*;
use atoll_dialect_tf::TfTraits;
use atoll_dialect_tf::ops::{Const, FusedBatchNormV3, Mean, Pad, Transpose, constant_ints};
use atoll_ir_core::{Constants, Fold, Folded};

/// `--tf-move-transposes`.
pub static MOVE_TRANSPOSES: Pass = Pass::per_function(
    "tf-move-transposes",
    "Moves transposes past ops that work on each element, and bypasses those that then cancel.",
    run,
)
.with_options(&[DIRECTION, ADAPTS_OPS]);

const DIRECTION: PassOption =
    PassOption::text("direction", "begin", "Towards the `begin` or the `end` of the function.");
const ADAPTS_OPS: PassOption = PassOption::flag(
    "fold-transpose-in-ops",
    true,
    "Towards the end, also passes pads, means, pools and batch norms.",
);

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    let transposes = ir.snapshot::<Transpose>();
    match cx.text(&DIRECTION) {
        "begin" => {
            let mut worklist = transposes;
            while let Some(transpose) = worklist.pop() {
                if ir.is_live(transpose) {
                    move_up(ir, transpose, &mut worklist);
                }
            }
        }
        "end" => {
            let mut worklist =
                Vec::from_iter(transposes.iter().flat_map(|&it| ir.result_users(it)));
            let adapts_ops = cx.flag(&ADAPTS_OPS);
            while let Some(op) = worklist.pop() {
                if ir.is_live(op) {
                    move_down(ir, op, adapts_ops, &mut worklist);
                }
            }
        }
        other => {
            let error =
                ir.error(ir.root(), format!("cannot have its transposes moved to `{other}`"));
            return Err(error.help("`direction` is `begin` or `end`"));
        }
    }
    for transpose in ir.snapshot::<Transpose>() {
        bypass(ir, transpose);
    }
    Ok(())
}

/// Moves `first`, and its equals, above the op whose result they take.
fn move_up(ir: &mut Body, first: Transpose, worklist: &mut Vec<Transpose>) -> Option<()> {
    let result = first.x(ir);
    let op = ir.defining_op(result).filter(|&op| is_layout_agnostic(ir, op))?;
    let users: Vec<Transpose> =
        ir.users(result).map(|user| ir.cast(user)).collect::<Option<_>>()?;
    let permutation = shared_permutation(ir, &users)?;
    let fits = |&operand: &Value| may_have_rank(ir, operand, permutation.len());
    let (constant, ty) = (first.perm(ir), ir.ty(first.y(ir)));
    if !ir.operands(op).iter().all(fits) || users.iter().any(|user| ir.ty(user.y(ir)) != ty) {
        return None;
    }
    lift_constant(ir, constant, op)?;
    ir.set_type(result, ty);
    for user in users {
        ir.replace_op(user, &[result]);
    }
    for index in 0..ir.operands(op).len() {
        let operand = ir.operand(op, index);
        let moved = transpose(&mut ir.before(op), operand, constant, &permutation);
        ir.set_operand(op, index, moved.y(ir));
        worklist.push(moved);
    }
    Some(())
}

/// Puts `constant` where `op` can use it as well as its users so far.
fn lift_constant(ir: &mut Body, constant: Value, op: Op) -> Option<()> {
    let (source, block) = (ir.defining_op(constant)?, ir.parent_block(op)?);
    let is_local = ir.ancestor_in(block, source).is_some();
    let home = if is_local { block } else { ir.blocks(ir.parent_region(op)?)[0] };
    // One from further out is in scope already.
    if is_local || ir.is_inside(source, ir.parent_op(op)?) {
        ir.move_to(source, Position::Start(home));
    }
    Some(())
}

/// Moves the transposes that `op` takes below it.
fn move_down(ir: &mut Body, op: Op, adapts_ops: bool, worklist: &mut Vec<Op>) -> Option<()> {
    let is_agnostic = is_layout_agnostic(ir, op);
    let operands = if is_agnostic { ir.operands(op) } else { ir.operands(op).get(..1)? };
    let sources: Vec<Transpose> =
        operands.iter().map(|&it| ir.defined_by(it)).collect::<Option<_>>()?;
    let permutation = shared_permutation(ir, &sources)?;
    let (constant, result) = (sources[0].perm(ir), *ir.results(op).first()?);
    // A mean leaves the other dimensions in their order.
    let needs_transpose = !ir.isa::<Mean>(op);
    if needs_transpose && !may_have_rank(ir, result, permutation.len()) {
        return None;
    }
    if !is_agnostic {
        adapts_ops.then(|| adapt(ir, op, &permutation))??;
    }

    // As in TensorFlow, one that `op` takes twice stays behind, unused.
    let spare =
        Vec::from_iter(sources.iter().copied().filter(|it| ir.only_use(it.y(ir)).is_some()));
    for (index, source) in sources.into_iter().enumerate() {
        ir.set_operand(op, index, source.x(ir));
    }
    if needs_transpose {
        let ty = ir.ty(result);
        ir.set_type(result, permuted_type(ty, &inverse(&permutation)));
        let moved = transpose(&mut ir.after(op), result, constant, &permutation);
        if let Some(&old) = spare.last() {
            ir.set_attrs(moved, ir.attrs(old).clone());
            ir.set_loc(moved, ir.loc(old).clone());
        }
        ir.replace_uses_if(result, moved.y(ir), |_, it| it.op != moved.op());
        worklist.extend(ir.result_users(moved));
    }
    for source in spare {
        ir.erase(source);
    }
    Some(())
}

/// Makes `op` take its first operand as it is before a transpose by `permutation`.
fn adapt(ir: &mut Body, op: Op, permutation: &[i64]) -> Option<()> {
    let rank = permutation.len() as i64;
    let (shape, values) = match Tf::of(ir, op)? {
        Tf::Pad => {
            let paddings = constant_ints(ir, Pad::assume(op).paddings(ir))?;
            let paddings = Some(paddings).filter(|all| all.len() == 2 * permutation.len())?;
            (vec![rank, 2], permuted(&paddings, &inverse(permutation)))
        }
        Tf::Mean => {
            let axes = axes_before(ir, Mean::assume(op), permutation)?;
            (vec![axes.len() as i64], axes)
        }
        kind @ (Tf::MaxPool | Tf::FusedBatchNormV2 | Tf::FusedBatchNormV3) => {
            let format = Format::of(ir, op).filter(|format| format.permutation() == permutation)?;
            let is_training = ir.bool_attr(op, FusedBatchNormV3::IS_TRAINING) != Some(false);
            return (kind == Tf::MaxPool || !is_training).then(|| format.other().impose(ir, op));
        }
        _ => return None,
    };
    if values.iter().any(|&value| i32::try_from(value).is_err()) {
        return None;
    }
    let values = Dense::from_ints(Type::tensor(&shape, Type::I32), values);
    let constant = Const::build(&mut ir.before(op), values);
    ir.set_operand(op, 1, constant);
    Some(())
}

/// The axes of `mean` as they are before the transpose, if it then gives the same result.
fn axes_before(ir: &Body, mean: Mean, permutation: &[i64]) -> Option<Vec<i64>> {
    let rank = permutation.len() as i64;
    let source = |axis: i64| {
        permutation.get(usize::try_from(if axis < 0 { axis + rank } else { axis }).ok()?)
    };
    let axes = constant_ints(ir, mean.reduction_indices(ir))?;
    let axes: Vec<i64> =
        axes.into_iter().map(|axis| source(axis).copied()).collect::<Option<_>>()?;
    let keeps_order = permutation.iter().filter(|axis| !axes.contains(axis)).is_sorted();
    (keeps_order && !mean.keep_dims(ir)).then_some(axes)
}

fn is_layout_agnostic(ir: &Body, op: Op) -> bool {
    Tf::of(ir, op).is_some_and(|kind| kind.traits().contains(TfTraits::LAYOUT_AGNOSTIC))
}

/// The permutation of `transposes`, if all take the same one from a `tf.Const`.
fn shared_permutation(ir: &Body, transposes: &[Transpose]) -> Option<Vec<i64>> {
    let constant = |transpose: &Transpose| ir.defined_by::<Const>(transpose.perm(ir))?.value(ir);
    let first = constant(transposes.first()?)?;
    let permutation = first.as_dense()?.to_ints()?;
    let mut sorted = permutation.clone();
    sorted.sort_unstable();
    let is_valid = sorted.into_iter().eq(0..permutation.len() as i64);
    (is_valid && transposes.iter().all(|it| constant(it) == Some(first))).then_some(permutation)
}

/// Gives the users of a transpose that folds what it folds to. As in TensorFlow, the op stays.
fn bypass(ir: &mut Body, transpose: Transpose) {
    let Fold::To(folded) = ir.evaluate(transpose, &Constants::default()) else { return };
    let old = transpose.y(ir);
    if let [Folded::Value(new)] = *folded {
        crate::rewrite::replace_refined(ir, old, new);
    }
}
