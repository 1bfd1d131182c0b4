//! Not written yet.

use crate::prelude::*;

/// `--tf-executor-island-coarsening`.
pub static ISLAND_COARSENING: Pass =
    Pass::per_module("tf-executor-island-coarsening", "Not written yet.", |module, _| {
        Err(module.error("`--tf-executor-island-coarsening` is not written yet"))
    });
