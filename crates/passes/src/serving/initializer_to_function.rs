//! Not written yet.

use crate::prelude::*;

/// `--tf-saved-model-convert-session-initializer-to-function`.
pub static INITIALIZER_TO_FUNCTION: Pass = Pass::per_module(
    "tf-saved-model-convert-session-initializer-to-function",
    "Not written yet.",
    |module, _| {
        Err(module
            .error("`--tf-saved-model-convert-session-initializer-to-function` is not written yet"))
    },
);
