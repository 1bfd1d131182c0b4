//! Not written yet.

use crate::prelude::*;

/// `--tf-materialize-passthrough-op`.
pub static MATERIALIZE_PASSTHROUGH: Pass =
    Pass::per_module("tf-materialize-passthrough-op", "Not written yet.", |module, _| {
        Err(module.error("`--tf-materialize-passthrough-op` is not written yet"))
    });
