//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-device-propagation`.
pub static DEVICE_PROPAGATION: Pass =
    Pass::per_module("tf-tpu-device-propagation", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-device-propagation` is not written yet"))
    });
