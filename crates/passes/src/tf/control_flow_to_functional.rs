//! Not written yet.

use crate::prelude::*;

/// `--tf-region-control-flow-to-functional`.
pub static CONTROL_FLOW_TO_FUNCTIONAL: Pass =
    Pass::per_module("tf-region-control-flow-to-functional", "Not written yet.", |module, _| {
        Err(module.error("`--tf-region-control-flow-to-functional` is not written yet"))
    });
