//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-sharding-identification`.
pub static SHARDING_IDENTIFICATION: Pass =
    Pass::per_module("tf-tpu-sharding-identification", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-sharding-identification` is not written yet"))
    });
