//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-dynamic-layout-pass`.
pub static DYNAMIC_LAYOUT: Pass =
    Pass::per_module("tf-tpu-dynamic-layout-pass", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-dynamic-layout-pass` is not written yet"))
    });
