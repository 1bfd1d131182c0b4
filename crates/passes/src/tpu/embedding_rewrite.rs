//! Not written yet.

use crate::prelude::*;

/// `--tf-rewrite-tpu-embedding-ops`.
pub static EMBEDDING_REWRITE: Pass =
    Pass::per_module("tf-rewrite-tpu-embedding-ops", "Not written yet.", |module, _| {
        Err(module.error("`--tf-rewrite-tpu-embedding-ops` is not written yet"))
    });
