//! Not written yet.

use crate::prelude::*;

/// `--tf-executor-convert-control-to-data-outputs`.
pub static CONTROL_TO_DATA_OUTPUTS: Pass = Pass::per_module(
    "tf-executor-convert-control-to-data-outputs",
    "Not written yet.",
    |module, _| {
        Err(module.error("`--tf-executor-convert-control-to-data-outputs` is not written yet"))
    },
);
