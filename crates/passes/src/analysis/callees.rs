//! The names of the functions that an op runs.

use crate::prelude::*;
use smallvec::SmallVec;

/// The name of the function that `op` runs once, if it is a plain call.
pub(super) fn callee_name(ir: &Body, op: Op) -> Option<&Bytes> {
    Some(ir.call_site(op)?.callee()?.root())
}

/// The names of the functions that a call, a branch or a loop runs.
pub(crate) fn callee_names(ir: &Body, op: Op) -> SmallVec<[&Bytes; 2]> {
    let callees = ir.call_site(op).map(|site| site.callees).unwrap_or_default();
    callees.into_iter().map(|symbol| symbol.root()).collect()
}
