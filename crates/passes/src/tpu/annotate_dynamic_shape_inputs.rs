//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-annotate-dynamic-shape-inputs`.
pub static ANNOTATE_DYNAMIC_SHAPE_INPUTS: Pass =
    Pass::per_module("tf-tpu-annotate-dynamic-shape-inputs", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-annotate-dynamic-shape-inputs` is not written yet"))
    });
