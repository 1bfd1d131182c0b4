//! Not written yet.

use crate::prelude::*;

/// `--tf-tensor-list-ops-decomposition`.
pub static TENSOR_LIST_DECOMPOSITION: Pass =
    Pass::per_module("tf-tensor-list-ops-decomposition", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tensor-list-ops-decomposition` is not written yet"))
    });
