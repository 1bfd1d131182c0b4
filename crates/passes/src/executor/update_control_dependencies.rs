//! Not written yet.

use crate::prelude::*;

/// `--tf-executor-update-control-dependencies`.
pub static UPDATE_CONTROL_DEPENDENCIES: Pass =
    Pass::per_module("tf-executor-update-control-dependencies", "Not written yet.", |module, _| {
        Err(module.error("`--tf-executor-update-control-dependencies` is not written yet"))
    });
