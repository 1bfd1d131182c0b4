//! Not written yet.

use crate::prelude::*;

/// `--tf-move-tpu-compile-to-front`.
pub static MOVE_COMPILE_TO_FRONT: Pass =
    Pass::per_module("tf-move-tpu-compile-to-front", "Not written yet.", |module, _| {
        Err(module.error("`--tf-move-tpu-compile-to-front` is not written yet"))
    });
