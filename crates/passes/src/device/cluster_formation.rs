//! Not written yet.

use crate::prelude::*;

/// `--tf-device-cluster-formation`.
pub static CLUSTER_FORMATION: Pass =
    Pass::per_module("tf-device-cluster-formation", "Not written yet.", |module, _| {
        Err(module.error("`--tf-device-cluster-formation` is not written yet"))
    });
