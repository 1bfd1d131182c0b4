//! Not written yet.

use crate::prelude::*;

/// `--tf-stack-ops-decomposition`.
pub static STACK_DECOMPOSITION: Pass =
    Pass::per_module("tf-stack-ops-decomposition", "Not written yet.", |module, _| {
        Err(module.error("`--tf-stack-ops-decomposition` is not written yet"))
    });
