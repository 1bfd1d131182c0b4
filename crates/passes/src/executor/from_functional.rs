//! Not written yet.

use crate::prelude::*;

/// `--tf-functional-to-executor-conversion`.
pub static FROM_FUNCTIONAL: Pass =
    Pass::per_module("tf-functional-to-executor-conversion", "Not written yet.", |module, _| {
        Err(module.error("`--tf-functional-to-executor-conversion` is not written yet"))
    });
