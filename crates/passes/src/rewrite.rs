//! Small edits that passes of several families make.

use crate::prelude::*;
use atoll_dialect_tf::ops::{Cast, is_tf_op};
use atoll_dialect_tf::saved_model::{GlobalTensor, SessionInitializer};
use atoll_ir_core::Key;
use atoll_ir_core::ops::tensor;
use atoll_ir_core::rewrite::Greedy;

/// Folds, removes dead code and applies `pattern` until nothing changes. The pattern gives `None`
/// for an op that it leaves as it is.
#[allow(clippy::unnecessary_wraps, reason = "it is the whole body of a pass")]
pub(crate) fn rewrite_greedily(
    ir: &mut Body,
    cx: &Context<'_>,
    mut pattern: impl FnMut(&mut Body, Op) -> Option<()>,
) -> Result {
    Greedy::new(cx.registry()).run(ir, &mut |ir, op| pattern(ir, op).is_some());
    Ok(())
}

/// `value` as a value of the type `ty`, through a cast if need be.
pub(crate) fn cast_to(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { Cast::build(b, value, ty) }
}

/// Makes the users of `old` use `new`. Those that insist on the old type get it through a cast.
pub(crate) fn replace_refined(ir: &mut Body, old: Value, new: Value) {
    let (ty, is_strict) = (ir.ty(old), |ir: &Body, op: Op| !is_tf_op(ir, op));
    if let Some(op) = ir.defining_op(old)
        && ty != ir.ty(new)
        && ty.element() == ir.ty(new).element()
        && ir.users(old).any(|user| is_strict(ir, user))
    {
        let cast = tensor::Cast::build(&mut ir.before(op), new, ty);
        ir.replace_uses_if(old, cast, |ir, at| is_strict(ir, at.op));
    }
    ir.replace_uses(old, new);
}

/// Keeps those attributes of a function, of its arguments and of its results that `keep` accepts.
pub(crate) fn retain_signature_attrs(ir: &mut Body, keep: fn(Key, &Attr) -> bool) {
    let filtered = |all: Vec<Dict>| Vec::from_iter(all.iter().map(|attrs| attrs.filtered(keep)));
    ir.set_all_arg_attrs(filtered(ir.all_arg_attrs()));
    ir.set_all_result_attrs(filtered(ir.all_result_attrs()));
    ir.set_attrs(ir.root(), ir.attrs(ir.root()).filtered(keep));
}

/// Keeps those attributes of a module and of its global tensors that `keep` accepts. It must be one
/// that drops the marks of a saved model.
pub(crate) fn retain_module_attrs(module: &mut Module, keep: fn(Key, &Attr) -> bool) -> Result {
    let list = SessionInitializer::of(module);
    let top = module.top_mut();
    if let Some(list) = list.filter(|list| list.functions(top).next().is_some()) {
        let error = top.error(list, "has no meaning without the attributes of a saved model");
        return Err(
            error.help("run `--tf-saved-model-convert-session-initializer-to-function` first")
        );
    }
    for op in top.snapshot_of(&[GlobalTensor::DEF]).into_iter().chain([top.root()]) {
        top.set_attrs(op, top.attrs(op).filtered(keep));
    }
    Ok(())
}
