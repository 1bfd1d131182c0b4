//! Builds the replacement of an op, and gives up cleanly if it turns out not to be valid.

use crate::ops::{Const, is_tf_op};
use crate::{keys, types, verify};
use atoll_ir_core::{Body, Builder, Dense, Op, Type, Value};
use smallvec::SmallVec;

/// `Some` if the IR changed.
pub(super) type Rewritten = Option<()>;

/// Replaces `old` with the op that `build` returns, which gets the result types of `old`.
pub(super) fn replace<T: Into<Op>>(
    ir: &mut Body,
    old: impl Into<Op>,
    build: impl FnOnce(&mut Builder<'_>) -> T,
) -> Rewritten {
    let old = old.into();
    let new = insert_before(ir, old, |b| {
        let new = build(b).into();
        for (index, ty) in b.result_types(old).into_iter().enumerate() {
            let result = b.result(new, index);
            b.set_type(result, ty);
        }
        new
    })?;
    ir.replace_with_op(old, new);
    Some(())
}

/// Adds the ops of `build` before `old`. All but constants inherit its device and annotations.
///
/// If any fails to verify, as when the new kind takes fewer element types than the old, they are
/// all erased again.
pub(super) fn insert_before<T>(
    ir: &mut Body,
    old: impl Into<Op>,
    build: impl FnOnce(&mut Builder<'_>) -> T,
) -> Option<T> {
    let old = old.into();
    let previous = ir.prev_op(old);
    let built = build(&mut ir.before(old));
    let backwards = std::iter::successors(ir.prev_op(old), |&op| ir.prev_op(op));
    let added: SmallVec<[Op; 4]> = backwards.take_while(|&op| Some(op) != previous).collect();

    let inherited = ir.attrs(old).filtered(|key, _| key == keys::DEVICE || key.starts_with('_'));
    for &op in &added {
        if !ir.isa::<Const>(op) {
            ir.set_attrs(op, inherited.merged(ir.attrs(op)));
        }
    }
    if added.iter().all(|&op| verify::verify(ir, op).is_ok()) {
        return Some(built);
    }
    for op in added {
        ir.erase(op);
    }
    None
}

/// Whether a value of type `ty` can stand for `old`. Only `tf` ops accept a change of type.
pub(super) fn can_stand_for(ir: &Body, old: Value, ty: Type) -> bool {
    ir.ty(old) == ty || ir.users(old).all(|user| is_tf_op(ir, user))
}

/// The operands of an elementwise op, if there are `N`.
pub(super) fn operands<const N: usize>(ir: &Body, op: Op) -> Option<[Value; N]> {
    ir.operands(op).try_into().ok()
}

/// The type of the only result of `op`.
pub(super) fn result_type(ir: &Body, op: impl Into<Op>) -> Type {
    ir.ty(ir.result(op, 0))
}

/// The scalar zero, or the empty string.
pub(super) fn zero(element: Type) -> Option<Dense> {
    let ty = Type::scalar(element);
    if types::is_string(element) {
        return Some(Dense::from_strings(ty, ["".into()]));
    }
    Some(Dense::from_bytes(ty, vec![0; Dense::element_width(element)?]))
}
