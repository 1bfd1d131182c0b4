//! Not written yet.

use crate::prelude::*;

/// `--tfl-trim-funcs-tf`.
pub static TRIM_FUNCTIONS: Pass =
    Pass::per_module("tfl-trim-funcs-tf", "Not written yet.", |module, _| {
        Err(module.error("`--tfl-trim-funcs-tf` is not written yet"))
    });
