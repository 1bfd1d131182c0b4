//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-cluster-formation`.
pub static CLUSTER_FORMATION: Pass =
    Pass::per_module("tf-tpu-cluster-formation", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-cluster-formation` is not written yet"))
    });
