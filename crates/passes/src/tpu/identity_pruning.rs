//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-identity-pruning`.
pub static IDENTITY_PRUNING: Pass =
    Pass::per_module("tf-tpu-identity-pruning", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-identity-pruning` is not written yet"))
    });
