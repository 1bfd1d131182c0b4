//! Not written yet.

use crate::prelude::*;

/// `--tf-device-decompose-resource-ops`.
pub static DECOMPOSE_RESOURCE_OPS: Pass =
    Pass::per_module("tf-device-decompose-resource-ops", "Not written yet.", |module, _| {
        Err(module.error("`--tf-device-decompose-resource-ops` is not written yet"))
    });

/// `--tf-device-decompose-resource-ops-in-cluster`.
pub static DECOMPOSE_RESOURCE_OPS_IN_CLUSTER: Pass = Pass::per_module(
    "tf-device-decompose-resource-ops-in-cluster",
    "Not written yet.",
    |module, _| {
        Err(module.error("`--tf-device-decompose-resource-ops-in-cluster` is not written yet"))
    },
);
