//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-rewrite`.
pub static REWRITE: Pass = Pass::per_module("tf-tpu-rewrite", "Not written yet.", |module, _| {
    Err(module.error("`--tf-tpu-rewrite` is not written yet"))
});
