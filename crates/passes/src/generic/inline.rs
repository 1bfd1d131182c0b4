//! Not written yet.

use crate::prelude::*;

/// `--inline`.
pub static INLINE: Pass = Pass::per_module("inline", "Not written yet.", |module, _| {
    Err(module.error("`--inline` is not written yet"))
});
