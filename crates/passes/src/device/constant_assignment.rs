//! Not written yet.

use crate::prelude::*;

/// `--constant-op-device-assignment`.
pub static CONSTANT_ASSIGNMENT: Pass =
    Pass::per_module("constant-op-device-assignment", "Not written yet.", |module, _| {
        Err(module.error("`--constant-op-device-assignment` is not written yet"))
    });
