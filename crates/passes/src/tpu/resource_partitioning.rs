//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-resource-partition`.
pub static RESOURCE_PARTITIONING: Pass =
    Pass::per_module("tf-tpu-resource-partition", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-resource-partition` is not written yet"))
    });
