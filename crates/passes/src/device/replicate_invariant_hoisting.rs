//! Not written yet.

use crate::prelude::*;

/// `--tf-replicate-invariant-op-hoisting`.
pub static REPLICATE_INVARIANT_HOISTING: Pass =
    Pass::per_module("tf-replicate-invariant-op-hoisting", "Not written yet.", |module, _| {
        Err(module.error("`--tf-replicate-invariant-op-hoisting` is not written yet"))
    });
