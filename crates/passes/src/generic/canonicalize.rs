//! Folds ops, applies each kind's simplifications, pools constants and removes dead code.
//!
//! ```text
//! %one = "tf.Const"() <{value = dense<1>}>
//! %y = "tf.Mul"(%x, %one)                     =>   return %x
//! return %y
//! ```

use crate::prelude::*;
use atoll_dialect_tf::invert_ignoring_nan;
use atoll_dialect_tf::ops::LogicalNot;
use atoll_ir_core::rewrite::{Greedy, canonicalize, canonicalize_module, prepare_module};

/// `--canonicalize`.
pub static CANONICALIZE: Pass =
    Pass::per_body("canonicalize", "Folds and simplifies ops, and removes dead code.", run)
        .with_options(&[MAX_SWEEPS, MAX_REWRITES, REGIONS, MUST_SETTLE, TOP_DOWN, IGNORE_NAN])
        .started_by(prepare_module)
        .finished_by(canonicalize_module);

const DRIVER_OPTIONS: [PassOption; 5] = [MAX_SWEEPS, MAX_REWRITES, REGIONS, MUST_SETTLE, TOP_DOWN];
const MAX_SWEEPS: PassOption = PassOption::int(
    "max-iterations",
    "10",
    "How often to go over the ops at most; -1 for no limit.",
);
const MAX_REWRITES: PassOption = PassOption::int(
    "max-num-rewrites",
    "-1",
    "How many rewrites to make at most in one function each time; -1 for no limit.",
);
const REGIONS: PassOption = PassOption::text(
    "region-simplify",
    "normal",
    "`disabled` keeps blocks as they are; `normal` and `aggressive` erase and join them.",
);
const MUST_SETTLE: PassOption =
    PassOption::flag("test-convergence", false, "Fails if the limits stop the rewriting early.");
const TOP_DOWN: PassOption =
    PassOption::flag("top-down", true, "Starts from the first op rather than the last.");
const IGNORE_NAN: PassOption = PassOption::flag(
    "ignore-nan",
    true,
    "As TensorFlow does, makes `x >= y` of `!(x < y)` for floats too, which is wrong for a NaN.",
);

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    simplify(ir, cx)?;
    if cx.flag(&IGNORE_NAN) && invert_float_comparisons(ir) {
        simplify(ir, cx)?;
    }
    Ok(())
}

fn invert_float_comparisons(ir: &mut Body) -> bool {
    let mut is_changed = false;
    for negation in ir.snapshot::<LogicalNot>() {
        is_changed |= invert_ignoring_nan(ir, negation).is_some();
    }
    is_changed
}

fn simplify(ir: &mut Body, cx: &Context<'_>) -> Result {
    if DRIVER_OPTIONS.iter().all(|option| cx.text(option) == option.default()) {
        canonicalize(ir, cx.registry());
        return Ok(());
    }
    let limit = |option| usize::try_from(cx.int(option)).unwrap_or(usize::MAX);
    let greedy = Greedy::new(cx.registry()).at_most(limit(&MAX_SWEEPS), limit(&MAX_REWRITES));
    let greedy = if cx.flag(&TOP_DOWN) { greedy.top_down() } else { greedy };
    let greedy = match cx.text(&REGIONS) {
        "disabled" => greedy.keep_blocks(),
        "normal" | "aggressive" => greedy,
        other => {
            let error = ir.error(ir.root(), format!("`region-simplify` cannot be `{other}`"));
            return Err(error.help("it is `disabled`, `normal` or `aggressive`"));
        }
    };
    if !greedy.canonicalize(ir) && cx.flag(&MUST_SETTLE) {
        return Err(ir.error(ir.root(), "was still changing when the limits stopped the rewriting"));
    }
    Ok(())
}
