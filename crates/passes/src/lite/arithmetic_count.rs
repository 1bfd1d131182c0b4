//! Notes on each op how many arithmetic operations it does.
//!
//! ```text
//! tfl.add %a, %b : tensor<4x8xf32>   =>   tfl.add %a, %b {_arithmetic_count = 32}
//! ```

use crate::prelude::*;
use atoll_dialect_lite::{arithmetic_count, keys};

/// `--tfl-get-arithmetic-count`.
pub static ARITHMETIC_COUNT: Pass = Pass::per_function(
    "tfl-get-arithmetic-count",
    "Notes how many arithmetic operations each TFLite op does.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let counts =
        Vec::from_iter(ir.all_ops().filter_map(|op| Some((op, arithmetic_count(ir, op)?))));
    for (op, count) in counts {
        ir.set_attr(op, keys::ARITHMETIC_COUNT, count);
    }
    Ok(())
}
