//! Not written yet.

use crate::prelude::*;

/// `--tf-annotate-parameter-replication`.
pub static ANNOTATE_PARAMETER_REPLICATION: Pass =
    Pass::per_module("tf-annotate-parameter-replication", "Not written yet.", |module, _| {
        Err(module.error("`--tf-annotate-parameter-replication` is not written yet"))
    });
