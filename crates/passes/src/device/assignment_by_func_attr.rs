//! Not written yet.

use crate::prelude::*;

/// `--tf-device-assignment-by-func-attr`.
pub static ASSIGNMENT_BY_FUNC_ATTR: Pass =
    Pass::per_module("tf-device-assignment-by-func-attr", "Not written yet.", |module, _| {
        Err(module.error("`--tf-device-assignment-by-func-attr` is not written yet"))
    });
