//! Not written yet.

use crate::prelude::*;

/// `--tf-localize-var-handles`.
pub static LOCALIZE_VAR_HANDLES: Pass =
    Pass::per_module("tf-localize-var-handles", "Not written yet.", |module, _| {
        Err(module.error("`--tf-localize-var-handles` is not written yet"))
    });
