//! Not written yet.

use crate::prelude::*;

/// `--tf-hoist-replicate-invariant-resource-writes`.
pub static HOIST_INVARIANT_WRITES: Pass = Pass::per_module(
    "tf-hoist-replicate-invariant-resource-writes",
    "Not written yet.",
    |module, _| {
        Err(module.error("`--tf-hoist-replicate-invariant-resource-writes` is not written yet"))
    },
);
