//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-variable-runtime-reformatting`.
pub static VARIABLE_REFORMATTING: Pass =
    Pass::per_module("tf-tpu-variable-runtime-reformatting", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-variable-runtime-reformatting` is not written yet"))
    });
