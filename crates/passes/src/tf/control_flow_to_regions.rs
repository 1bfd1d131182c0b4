//! Not written yet.

use crate::prelude::*;

/// `--tf-functional-control-flow-to-regions`.
pub static CONTROL_FLOW_TO_REGIONS: Pass =
    Pass::per_module("tf-functional-control-flow-to-regions", "Not written yet.", |module, _| {
        Err(module.error("`--tf-functional-control-flow-to-regions` is not written yet"))
    });
