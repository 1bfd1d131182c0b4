//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-resource-read-for-write`.
pub static READ_FOR_WRITE: Pass =
    Pass::per_module("tf-tpu-resource-read-for-write", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-resource-read-for-write` is not written yet"))
    });
