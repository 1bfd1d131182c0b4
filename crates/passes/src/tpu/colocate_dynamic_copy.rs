//! Not written yet.

use crate::prelude::*;

/// `--tf-colocate-tpu-copy-with-dynamic-shape`.
pub static COLOCATE_DYNAMIC_COPY: Pass =
    Pass::per_module("tf-colocate-tpu-copy-with-dynamic-shape", "Not written yet.", |module, _| {
        Err(module.error("`--tf-colocate-tpu-copy-with-dynamic-shape` is not written yet"))
    });
