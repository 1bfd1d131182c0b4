//! Not written yet.

use crate::prelude::*;

/// `--tf-mark-ops-for-outside-compilation`.
pub static MARK_OUTSIDE_COMPILATION: Pass =
    Pass::per_module("tf-mark-ops-for-outside-compilation", "Not written yet.", |module, _| {
        Err(module.error("`--tf-mark-ops-for-outside-compilation` is not written yet"))
    });
