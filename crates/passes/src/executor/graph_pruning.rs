//! Not written yet.

use crate::prelude::*;

/// `--tf-executor-graph-pruning`.
pub static GRAPH_PRUNING: Pass =
    Pass::per_module("tf-executor-graph-pruning", "Not written yet.", |module, _| {
        Err(module.error("`--tf-executor-graph-pruning` is not written yet"))
    })
    .with_options(&[PassOption::text("ops-to-preserve", "", "")]);
