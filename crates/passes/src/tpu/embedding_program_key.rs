//! Not written yet.

use crate::prelude::*;

/// `--tf-embedding-program-key`.
pub static EMBEDDING_PROGRAM_KEY: Pass =
    Pass::per_module("tf-embedding-program-key", "Not written yet.", |module, _| {
        Err(module.error("`--tf-embedding-program-key` is not written yet"))
    });
