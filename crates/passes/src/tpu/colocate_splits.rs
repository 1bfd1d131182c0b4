//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-colocate-splits`.
pub static COLOCATE_SPLITS: Pass =
    Pass::per_module("tf-tpu-colocate-splits", "Not written yet.", |module, _| {
        Err(module.error("`--tf-tpu-colocate-splits` is not written yet"))
    });
