//! Not written yet.

use crate::prelude::*;

/// `--tf-xla-cluster-formation`.
pub static XLA_CLUSTER_FORMATION: Pass =
    Pass::per_module("tf-xla-cluster-formation", "Not written yet.", |module, _| {
        Err(module.error("`--tf-xla-cluster-formation` is not written yet"))
    });
