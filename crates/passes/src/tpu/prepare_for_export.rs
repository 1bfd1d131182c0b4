//! Not written yet.

use crate::prelude::*;

/// `--prepare-tpu-computation-for-tf-export`.
pub static PREPARE_FOR_EXPORT: Pass =
    Pass::per_module("prepare-tpu-computation-for-tf-export", "Not written yet.", |module, _| {
        Err(module.error("`--prepare-tpu-computation-for-tf-export` is not written yet"))
    });
