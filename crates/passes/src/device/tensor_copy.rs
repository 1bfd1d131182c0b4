//! Not written yet.

use crate::prelude::*;

/// `--tf-tensor-device-copy`.
pub static TENSOR_COPY: Pass =
    Pass::per_module("tf-tensor-device-copy", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tensor-device-copy` is not written yet"))
    });
