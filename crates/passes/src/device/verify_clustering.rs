//! Not written yet.

use crate::prelude::*;

/// `--verify-clustering-pass`.
pub static VERIFY_CLUSTERING: Pass =
    Pass::per_module("verify-clustering-pass", "Not written yet.", |module, _| {
        Err(module.error("`--verify-clustering-pass` is not written yet"))
    });
