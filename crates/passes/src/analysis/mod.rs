//! Facts about a module that several passes need. See [`Context::cached`](crate::Context::cached).
//!
//! An analysis describes the module as it was. It holds no borrow, so a pass may keep it while it
//! edits, but it knows nothing of the ops and values made since.

mod aliases;
mod callees;
pub(crate) mod dataflow;
mod side_effects;

pub(crate) use aliases::makes_new_resource;
pub use aliases::{FunctionAliases, ResourceAliases, ResourceId};
pub(crate) use callees::callee_names;
pub(crate) use side_effects::Resource;
pub use side_effects::{FunctionEffects, SideEffects};
