//! Not written yet.

use crate::prelude::*;

/// `--tf-executor-tpu-v1-island-outlining`.
pub static V1_ISLAND_OUTLINING: Pass =
    Pass::per_module("tf-executor-tpu-v1-island-outlining", "Not written yet.", |module, _| {
        Err(module.error("`--tf-executor-tpu-v1-island-outlining` is not written yet"))
    });
