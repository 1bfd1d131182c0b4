//! Not written yet.

use crate::prelude::*;

/// `--tf-promote-resources-to-args`.
pub static PROMOTE_RESOURCES: Pass =
    Pass::per_module("tf-promote-resources-to-args", "Not written yet.", |module, _| {
        Err(module.error("`--tf-promote-resources-to-args` is not written yet"))
    });

/// `--tf-promote-var-handles-to-args`.
pub static PROMOTE_VAR_HANDLES: Pass =
    Pass::per_module("tf-promote-var-handles-to-args", "Not written yet.", |module, _| {
        Err(module.error("`--tf-promote-var-handles-to-args` is not written yet"))
    });
