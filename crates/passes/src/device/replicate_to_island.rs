//! Not written yet.

use crate::prelude::*;

/// `--tf-replicate-to-island`.
pub static REPLICATE_TO_ISLAND: Pass =
    Pass::per_module("tf-replicate-to-island", "Not written yet.", |module, _| {
        Err(module.error("`--tf-replicate-to-island` is not written yet"))
    })
    .with_options(&[PassOption::flag("legacy-graph-export", true, "")]);
