//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-validate-session-inputs`.
pub static VALIDATE_SESSION_INPUTS: Pass =
    Pass::per_module("tf-tpu-validate-session-inputs", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-validate-session-inputs` is not written yet"))
    });
