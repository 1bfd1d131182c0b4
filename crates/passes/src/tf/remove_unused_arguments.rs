//! Not written yet.

use crate::prelude::*;

/// `--tf-remove-unused-arguments`.
pub static REMOVE_UNUSED_ARGUMENTS: Pass =
    Pass::per_module("tf-remove-unused-arguments", "Not written yet.", |module, _| {
        Err(module.error("`--tf-remove-unused-arguments` is not written yet"))
    });
