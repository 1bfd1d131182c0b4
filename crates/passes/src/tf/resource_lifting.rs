//! Not written yet.

use crate::prelude::*;

/// `--tf-resource-op-lifting`.
pub static RESOURCE_LIFTING: Pass =
    Pass::per_module("tf-resource-op-lifting", "Not written yet.", |module, _| {
        Err(module.error("`--tf-resource-op-lifting` is not written yet"))
    });
