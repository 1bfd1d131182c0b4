//! Not written yet.

use crate::prelude::*;

/// `--tf-embedding-pipelining`.
pub static EMBEDDING_PIPELINING: Pass =
    Pass::per_module("tf-embedding-pipelining", "Not written yet.", |module, _| {
        Err(module.error("`--tf-embedding-pipelining` is not written yet"))
    });
