//! Not written yet.

use crate::prelude::*;

/// `--tf-merge-control-flow`.
pub static MERGE_CONTROL_FLOW: Pass =
    Pass::per_module("tf-merge-control-flow", "Not written yet.", |module, _| {
        Err(module.error("`--tf-merge-control-flow` is not written yet"))
    });
