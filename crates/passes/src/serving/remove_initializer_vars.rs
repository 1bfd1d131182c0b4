//! Not written yet.

use crate::prelude::*;

/// `--tf-saved-model-remove-vars-in-session-initializer`.
pub static REMOVE_INITIALIZER_VARS: Pass = Pass::per_module(
    "tf-saved-model-remove-vars-in-session-initializer",
    "Not written yet.",
    |module, _| {
        Err(module
            .error("`--tf-saved-model-remove-vars-in-session-initializer` is not written yet"))
    },
);
