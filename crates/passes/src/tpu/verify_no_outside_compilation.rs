//! Not written yet.

use crate::prelude::*;

/// `--verify-no-outside-compilation-markers`.
pub static VERIFY_NO_OUTSIDE_COMPILATION: Pass =
    Pass::per_module("verify-no-outside-compilation-markers", "Not written yet.", |module, _| {
        Err(module.error("`--verify-no-outside-compilation-markers` is not written yet"))
    });
