//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-update-embedding-enqueue-op-inputs`.
pub static EMBEDDING_ENQUEUE_INPUTS: Pass = Pass::per_module(
    "tf-tpu-update-embedding-enqueue-op-inputs",
    "Not written yet.",
    |module, _| {
        Err(module.error("`--tf-tpu-update-embedding-enqueue-op-inputs` is not written yet"))
    },
);
