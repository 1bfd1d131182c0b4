//! Checks that no op is still marked for the host.
//!
//! ```text
//! "tf.A"() {_xla_outside_compilation = "0"}   =>   error
//! ```

use super::host::{is_marked, marked_ops};
use crate::prelude::*;

/// `--verify-no-outside-compilation-markers`.
pub static VERIFY_NO_OUTSIDE_COMPILATION: Pass = Pass::per_function(
    "verify-no-outside-compilation-markers",
    "Checks that every op marked for the host has moved there.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let marked = marked_ops(ir).into_iter().chain(Some(ir.root()).filter(|&op| is_marked(ir, op)));
    Diagnostic::fail_with_all(marked.map(|op| {
        let error = ir.error(op, "is marked to run on the host, but has not been moved there");
        error.help("run `--tf-extract-outside-compilation` first")
    }))
}
