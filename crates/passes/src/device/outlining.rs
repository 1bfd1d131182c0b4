//! Not written yet.

use crate::prelude::*;

/// `--tf-device-cluster-outlining`.
pub static CLUSTER_OUTLINING: Pass =
    Pass::per_module("tf-device-cluster-outlining", "Not written yet.", |module, _| {
        Err(module.error("`--tf-device-cluster-outlining` is not written yet"))
    });

/// `--tf-device-launch-outlining`.
pub static LAUNCH_OUTLINING: Pass =
    Pass::per_module("tf-device-launch-outlining", "Not written yet.", |module, _| {
        Err(module.error("`--tf-device-launch-outlining` is not written yet"))
    });
