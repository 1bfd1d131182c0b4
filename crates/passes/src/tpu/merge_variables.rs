//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-merge-variables-with-execute`.
pub static MERGE_VARIABLES: Pass =
    Pass::per_module("tf-tpu-merge-variables-with-execute", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-merge-variables-with-execute` is not written yet"))
    });
