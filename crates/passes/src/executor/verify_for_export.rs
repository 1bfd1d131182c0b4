//! Not written yet.

use crate::prelude::*;

/// `--tf-verify-for-export`.
pub static VERIFY_FOR_EXPORT: Pass =
    Pass::per_module("tf-verify-for-export", "Not written yet.", |module, _| {
        Err(module.error("`--tf-verify-for-export` is not written yet"))
    });
