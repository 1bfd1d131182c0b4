//! Not written yet.

use crate::prelude::*;

/// `--tf-simple-device-assignment`.
pub static SIMPLE_ASSIGNMENT: Pass =
    Pass::per_module("tf-simple-device-assignment", "Not written yet.", |module, _| {
        Err(module.error("`--tf-simple-device-assignment` is not written yet"))
    });
