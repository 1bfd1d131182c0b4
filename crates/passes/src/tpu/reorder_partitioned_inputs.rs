//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-reorder-replicate-partitioned-inputs`.
pub static REORDER_PARTITIONED_INPUTS: Pass = Pass::per_module(
    "tf-tpu-reorder-replicate-partitioned-inputs",
    "Not written yet.",
    |module, _| {
        Err(module.error("`--tf-tpu-reorder-replicate-partitioned-inputs` is not written yet"))
    },
);
