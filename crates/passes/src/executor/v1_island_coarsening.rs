//! Not written yet.

use crate::prelude::*;

/// `--tf-executor-tpu-v1-island-coarsening`.
pub static V1_ISLAND_COARSENING: Pass =
    Pass::per_module("tf-executor-tpu-v1-island-coarsening", "Not written yet.", |module, _| {
        Err(module.error("`--tf-executor-tpu-v1-island-coarsening` is not written yet"))
    });
