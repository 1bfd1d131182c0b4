//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-space-to-depth-pass`.
pub static SPACE_TO_DEPTH: Pass =
    Pass::per_module("tf-tpu-space-to-depth-pass", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-space-to-depth-pass` is not written yet"))
    });
