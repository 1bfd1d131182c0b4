//! Not written yet.

use crate::prelude::*;

/// `--tf-xla-broadcast`.
pub static XLA_BROADCAST: Pass =
    Pass::per_module("tf-xla-broadcast", "Not written yet.", |module, _| {
        Err(module.error("`--tf-xla-broadcast` is not written yet"))
    });
