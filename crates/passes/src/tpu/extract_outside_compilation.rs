//! Not written yet.

use crate::prelude::*;

/// `--tf-extract-outside-compilation`.
pub static EXTRACT_OUTSIDE_COMPILATION: Pass =
    Pass::per_module("tf-extract-outside-compilation", "Not written yet.", |module, _| {
        Err(module.error("`--tf-extract-outside-compilation` is not written yet"))
    });
