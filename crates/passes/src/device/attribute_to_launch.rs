//! Not written yet.

use crate::prelude::*;

/// `--tf-device-attribute-to-launch`.
pub static ATTRIBUTE_TO_LAUNCH: Pass =
    Pass::per_module("tf-device-attribute-to-launch", "Not written yet.", |module, _| {
        Err(module.error("`--tf-device-attribute-to-launch` is not written yet"))
    });
