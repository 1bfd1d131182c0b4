//! Not written yet.

use crate::prelude::*;

/// `--tf-executor-tpu-v1-island-inlining`.
pub static V1_ISLAND_INLINING: Pass =
    Pass::per_module("tf-executor-tpu-v1-island-inlining", "Not written yet.", |module, _| {
        Err(module.error("`--tf-executor-tpu-v1-island-inlining` is not written yet"))
    });
