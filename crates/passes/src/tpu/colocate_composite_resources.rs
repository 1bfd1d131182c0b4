//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-colocate-composite-resource-ops`.
pub static COLOCATE_COMPOSITE_RESOURCES: Pass =
    Pass::per_module("tf-tpu-colocate-composite-resource-ops", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-colocate-composite-resource-ops` is not written yet"))
    });
