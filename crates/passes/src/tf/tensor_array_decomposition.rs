//! Not written yet.

use crate::prelude::*;

/// `--tf-tensor-array-ops-decomposition`.
pub static TENSOR_ARRAY_DECOMPOSITION: Pass =
    Pass::per_module("tf-tensor-array-ops-decomposition", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tensor-array-ops-decomposition` is not written yet"))
    });
