//! Not written yet.

use crate::prelude::*;

/// `--tf-guarantee-all-funcs-one-use`.
pub static ONE_USE_PER_FUNCTION: Pass =
    Pass::per_module("tf-guarantee-all-funcs-one-use", "Not written yet.", |module, _| {
        Err(module.error("`--tf-guarantee-all-funcs-one-use` is not written yet"))
    });
