//! Checks that clustering has left nothing that the later stages cannot lower.
//!
//! ```text
//! "tf.AsString"(%x) {_xla_outside_compilation = "0"}    // error: it was not moved to the host
//! ```

use crate::prelude::*;

/// `--verify-clustering-pass`.
pub static VERIFY_CLUSTERING: Pass = Pass::per_function(
    "verify-clustering-pass",
    "Checks that only TensorFlow ops remain, and that none is still marked for the host.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for op in ir.walk_post(ir.root()) {
        if !matches!(ir.def(op).dialect(), "tf" | "tf_device" | "func" | "builtin") {
            // A constant that was hoisted has no location of its own.
            let loc = [op]
                .into_iter()
                .chain(ir.ancestors(op))
                .map(|op| ir.loc(op))
                .find(|loc| **loc != Loc::Unknown);
            let message = format!("`{}` cannot remain after clustering", ir.name(op));
            return Err(Diagnostic::error(loc.cloned().unwrap_or_default(), message)
                .help("the bridge lowers only ops of the `tf`, `tf_device` and `func` dialects"));
        }
        if ir.has_attr(op, keys::OUTSIDE_COMPILATION) {
            return Err(ir
                .error(op, "is still marked for outside compilation after clustering")
                .help("only ops inside a TPU cluster can have `_xla_outside_compilation`"));
        }
    }
    Ok(())
}
