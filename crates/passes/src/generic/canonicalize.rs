//! Folds ops, applies each kind's simplifications, pools constants and removes dead code.
//!
//! ```text
//! %one = "tf.Const"() <{value = dense<1>}>
//! %y = "tf.Mul"(%x, %one)                     =>   return %x
//! return %y
//! ```

use crate::prelude::*;
use atoll_ir_core::rewrite::canonicalize;

/// `--canonicalize`.
pub static CANONICALIZE: Pass =
    Pass::per_body("canonicalize", "Folds and simplifies ops, and removes dead code.", run);

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    canonicalize(ir, cx.registry());
    Ok(())
}
