//! Not written yet.

use crate::prelude::*;

/// `--tf-saved-model-optimize-global-tensors`.
pub static OPTIMIZE_GLOBAL_TENSORS: Pass =
    Pass::per_module("tf-saved-model-optimize-global-tensors", "Not written yet.", |module, _| {
        Err(module.error("`--tf-saved-model-optimize-global-tensors` is not written yet"))
    });
