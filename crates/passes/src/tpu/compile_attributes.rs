//! Not written yet.

use crate::prelude::*;

/// `--tf-canonicalize-compile-and-replicate-attributes`.
pub static CANONICALIZE_COMPILE_ATTRIBUTES: Pass = Pass::per_module(
    "tf-canonicalize-compile-and-replicate-attributes",
    "Not written yet.",
    |module, _| {
        Err(module.error("`--tf-canonicalize-compile-and-replicate-attributes` is not written yet"))
    },
);

/// `--tf-convert-to-legacy-compile-and-replicate-attributes`.
pub static LEGACY_COMPILE_ATTRIBUTES: Pass = Pass::per_module(
    "tf-convert-to-legacy-compile-and-replicate-attributes",
    "Not written yet.",
    |module, _| {
        Err(module
            .error("`--tf-convert-to-legacy-compile-and-replicate-attributes` is not written yet"))
    },
);
