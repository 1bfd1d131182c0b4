//! Not written yet.

use crate::prelude::*;

/// `--tf-executor-break-up-islands`.
pub static BREAK_UP_ISLANDS: Pass =
    Pass::per_module("tf-executor-break-up-islands", "Not written yet.", |module, _| {
        Err(module.error("`--tf-executor-break-up-islands` is not written yet"))
    });
