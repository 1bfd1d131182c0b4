//! Not written yet.

use crate::prelude::*;

/// `--symbol-dce`.
pub static SYMBOL_DCE: Pass = Pass::per_module("symbol-dce", "Not written yet.", |module, _| {
    Err(module.error("`--symbol-dce` is not written yet"))
});
