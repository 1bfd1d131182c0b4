//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-host-computation-expansion`.
pub static HOST_COMPUTATION_EXPANSION: Pass =
    Pass::per_module("tf-tpu-host-computation-expansion", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-host-computation-expansion` is not written yet"))
    });
