//! What the passes that need a checkpoint share.

use crate::prelude::*;
use atoll_dialect_tf::ops::VarHandle;

/// The option that says whose values a pass takes. Whoever runs the pass reads them.
pub const MODEL: PassOption = PassOption::text(
    "model",
    "",
    "The SavedModel or the `.meta` file whose checkpoint has the values, if not the input.",
);

/// The name under which a variable is shared, which is by default that of its node.
pub(super) fn variable_name(ir: &Body, op: VarHandle) -> Option<Bytes> {
    let given = op.shared_name(ir).filter(|name| !name.is_empty());
    given.or_else(|| ir.loc(op).node_name()).cloned()
}

/// The stored value of a variable with its type, which must fit what the handle says.
pub(super) fn stored_value(
    ir: &Body,
    op: VarHandle,
    cx: &Context<'_>,
) -> Result<Option<(Attr, Type)>> {
    let Some(name) = variable_name(ir, op) else { return Ok(None) };
    let Some(value) = cx.stored_value(&name.to_str_lossy(), ir.loc(op))? else { return Ok(None) };
    let (ty, held) = (value.ty().unwrap_or(Type::NONE), types::subtypes(ir.ty(op.resource(ir))));
    match held {
        &[held] if held.element() != ty.element() || !types::shapes_compatible(held, ty) => {
            Err(ir.error(op, format_args!("holds a `{held}`, but `{name}` is stored as a `{ty}`")))
        }
        _ => Ok(Some((value, ty))),
    }
}
