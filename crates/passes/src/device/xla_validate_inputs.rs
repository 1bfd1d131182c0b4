//! Not written yet.

use crate::prelude::*;

/// `--tf-xla-validate-inputs`.
pub static XLA_VALIDATE_INPUTS: Pass =
    Pass::per_module("tf-xla-validate-inputs", "Not written yet.", |module, _| {
        Err(module.error("`--tf-xla-validate-inputs` is not written yet"))
    });
