//! Not written yet.

use crate::prelude::*;

/// `--tf-extract-head-tail-outside-compilation`.
pub static EXTRACT_HEAD_TAIL: Pass = Pass::per_module(
    "tf-extract-head-tail-outside-compilation",
    "Not written yet.",
    |module, _| Err(module.error("`--tf-extract-head-tail-outside-compilation` is not written yet")),
);
