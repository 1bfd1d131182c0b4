//! Ops that TensorFlow's registry declares and the table does not.

use crate::Tf;
use crate::signature::Signature;
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{Effects, OpDef, Traits, intern};
use std::sync::{LazyLock, Mutex, PoisonError};

/// It has a view, which needs a definition at a fixed address.
pub(crate) static REF_IDENTITY: OpDef = stateless("tf.RefIdentity");

const fn stateless(name: &'static str) -> OpDef {
    OpDef::new(name).with_traits(Traits::UNREGISTERED).with_effects(Effects::None)
}

/// The definition of the op with this full name, such as `tf.AddV2`, in the table or not.
///
/// An op outside the table has no effects if the registry calls it stateless, and else unknown ones.
pub fn op_def(name: &str) -> &'static OpDef {
    static STATELESS: LazyLock<Mutex<HashMap<&str, &OpDef>>> = LazyLock::new(Mutex::default);
    if let Some(kind) = Tf::from_name(name) {
        return kind.def();
    }
    if name == REF_IDENTITY.name() {
        return &REF_IDENTITY;
    }
    if name.strip_prefix("tf.").and_then(Signature::find).is_none_or(Signature::is_stateful) {
        return OpDef::unregistered(name);
    }
    let name = intern(name);
    let mut defs = STATELESS.lock().unwrap_or_else(PoisonError::into_inner);
    defs.entry(name).or_insert_with(|| Box::leak(Box::new(stateless(name))))
}
