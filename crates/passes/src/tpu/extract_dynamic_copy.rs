//! Not written yet.

use crate::prelude::*;

/// `--tf-extract-tpu-copy-with-dynamic-shape-op`.
pub static EXTRACT_DYNAMIC_COPY: Pass = Pass::per_module(
    "tf-extract-tpu-copy-with-dynamic-shape-op",
    "Not written yet.",
    |module, _| {
        Err(module.error("`--tf-extract-tpu-copy-with-dynamic-shape-op` is not written yet"))
    },
);
