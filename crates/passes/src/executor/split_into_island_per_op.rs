//! Not written yet.

use crate::prelude::*;

/// `--tf-executor-split-into-island-per-op`.
pub static SPLIT_INTO_ISLAND_PER_OP: Pass =
    Pass::per_module("tf-executor-split-into-island-per-op", "Not written yet.", |module, _| {
        Err(module.error("`--tf-executor-split-into-island-per-op` is not written yet"))
    });
