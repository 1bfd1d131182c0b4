//! Not written yet.

use crate::prelude::*;

/// `--tf-hoist-broadcast-read`.
pub static HOIST_BROADCAST_READ: Pass =
    Pass::per_module("tf-hoist-broadcast-read", "Not written yet.", |module, _| {
        Err(module.error("`--tf-hoist-broadcast-read` is not written yet"))
    });
