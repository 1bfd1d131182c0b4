//! Not written yet.

use crate::prelude::*;

/// `--tf-saved-model-freeze-global-tensors`.
pub static FREEZE_GLOBAL_TENSORS: Pass =
    Pass::per_module("tf-saved-model-freeze-global-tensors", "Not written yet.", |module, _| {
        Err(module.error("`--tf-saved-model-freeze-global-tensors` is not written yet"))
    });
