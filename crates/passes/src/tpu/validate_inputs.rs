//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-validate-inputs`.
pub static VALIDATE_INPUTS: Pass =
    Pass::per_module("tf-tpu-validate-inputs", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-validate-inputs` is not written yet"))
    });
