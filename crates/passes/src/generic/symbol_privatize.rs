//! Makes the module's symbols private, so that `--symbol-dce` can erase those that are unused.
//!
//! ```text
//! func @helper()   =>   func private @helper()
//! ```

use crate::prelude::*;
use atoll_ir_core::ops::{SYM_NAME, SYM_VISIBILITY};

/// `--symbol-privatize`.
pub static SYMBOL_PRIVATIZE: Pass = Pass::per_module(
    "symbol-privatize",
    "Makes each function and other symbol of the module private.",
    run,
)
.with_options(&[EXCLUDE]);

const EXCLUDE: PassOption =
    PassOption::text("exclude", "", "The symbols to leave as they are, with commas between.");

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let excluded: HashSet<&[u8]> = cx.list(&EXCLUDE).map(str::as_bytes).collect();
    let privatize = |ir: &mut Body, op: Op| {
        if ir.bytes_attr(op, SYM_NAME).is_some_and(|name| !excluded.contains(&**name)) {
            ir.set_attr(op, SYM_VISIBILITY, "private");
        }
    };
    for ir in module.bodies_mut() {
        privatize(ir, ir.root());
    }
    for nested in module.nested_modules_mut() {
        let top = nested.top_mut();
        privatize(top, top.root());
    }
    for op in Vec::from_iter(module.top().ops(module.block())) {
        if module.top().has_trait(op, Traits::SYMBOL) {
            privatize(module.top_mut(), op);
        }
    }
    // A dialect may need a symbol to be public, as a saved model does those that it exports.
    module.verify().map_err(|error| error.help("name what must stay public in `exclude`"))
}
