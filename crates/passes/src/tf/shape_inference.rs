//! Not written yet.

use crate::prelude::*;

/// `--tf-shape-inference`.
pub static SHAPE_INFERENCE: Pass =
    Pass::per_module("tf-shape-inference", "Not written yet.", |module, _| {
        Err(module.error("`--tf-shape-inference` is not written yet"))
    });
