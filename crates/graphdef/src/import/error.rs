//! Errors that point at a node.

use atoll_ir_core::{Diagnostic, Loc};

/// An error about the node called `name`.
pub(super) fn error_at(name: &str, message: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Loc::named(name, Loc::Unknown), format!("node `{name}` {message}"))
}
