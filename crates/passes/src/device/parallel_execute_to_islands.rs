//! Not written yet.

use crate::prelude::*;

/// `--tf-parallel-execute-to-islands`.
pub static PARALLEL_EXECUTE_TO_ISLANDS: Pass =
    Pass::per_module("tf-parallel-execute-to-islands", "Not written yet.", |module, _| {
        Err(module.error("`--tf-parallel-execute-to-islands` is not written yet"))
    })
    .with_options(&[PassOption::flag("legacy-graph-export", true, "")]);
