//! Not written yet.

use crate::prelude::*;

/// `--tf-embedding-sequencing`.
pub static EMBEDDING_SEQUENCING: Pass =
    Pass::per_module("tf-embedding-sequencing", "Not written yet.", |module, _| {
        Err(module.error("`--tf-embedding-sequencing` is not written yet"))
    });
