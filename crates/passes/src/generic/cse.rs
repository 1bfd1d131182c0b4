//! Replaces each op that repeats an earlier one.
//!
//! ```text
//! %a = "tf.Abs"(%x)            %a = "tf.Abs"(%x)
//! %b = "tf.Abs"(%x)       =>   return %a, %a
//! return %a, %b
//! ```

use crate::prelude::*;
use atoll_ir_core::rewrite::eliminate_common_subexpressions;

/// `--cse`.
pub static CSE: Pass = Pass::per_body("cse", "Replaces each op that repeats an earlier one.", run);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    eliminate_common_subexpressions(ir);
    Ok(())
}
