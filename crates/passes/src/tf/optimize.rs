//! Not written yet.

use crate::prelude::*;

/// `--tf-optimize`.
pub static OPTIMIZE: Pass = Pass::per_module("tf-optimize", "Not written yet.", |module, _| {
    Err(module.error("`--tf-optimize` is not written yet"))
});
