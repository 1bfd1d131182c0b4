//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-partitioned-op-conversion`.
pub static PARTITIONED_OP_CONVERSION: Pass =
    Pass::per_module("tf-tpu-partitioned-op-conversion", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-partitioned-op-conversion` is not written yet"))
    });
