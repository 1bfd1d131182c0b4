//! Not written yet.

use crate::prelude::*;

/// `--tf-remove-unused-while-results`.
pub static REMOVE_UNUSED_WHILE_RESULTS: Pass =
    Pass::per_module("tf-remove-unused-while-results", "Not written yet.", |module, _| {
        Err(module.error("`--tf-remove-unused-while-results` is not written yet"))
    });
