//! Not written yet.

use crate::prelude::*;

/// `--tf-xla-inline-device-ops`.
pub static XLA_INLINE_DEVICE_OPS: Pass =
    Pass::per_module("tf-xla-inline-device-ops", "Not written yet.", |module, _| {
        Err(module.error("`--tf-xla-inline-device-ops` is not written yet"))
    });
