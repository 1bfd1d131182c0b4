//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-cleanup-cluster-attributes`.
pub static CLEANUP_CLUSTER_ATTRIBUTES: Pass =
    Pass::per_module("tf-tpu-cleanup-cluster-attributes", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-cleanup-cluster-attributes` is not written yet"))
    });
