//! Not written yet.

use crate::prelude::*;

/// `--tf-resource-device-inference`.
pub static RESOURCE_DEVICE_INFERENCE: Pass =
    Pass::per_module("tf-resource-device-inference", "Not written yet.", |module, _| {
        Err(module.error("`--tf-resource-device-inference` is not written yet"))
    });
