//! Not written yet.

use crate::prelude::*;

/// `--tf-device-constant-sinking`.
pub static CONSTANT_SINKING: Pass =
    Pass::per_module("tf-device-constant-sinking", "Not written yet.", |module, _| {
        Err(module.error("`--tf-device-constant-sinking` is not written yet"))
    });
