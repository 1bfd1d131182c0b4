//! Not written yet.

use crate::prelude::*;

/// `--tf-xla-rewrite`.
pub static XLA_REWRITE: Pass =
    Pass::per_module("tf-xla-rewrite", "Not written yet.", |module, _| {
        Err(module.error("`--tf-xla-rewrite` is not written yet"))
    });
