//! Not written yet.

use crate::prelude::*;

/// `--tf-device-mark-input-output-aliases`.
pub static MARK_INPUT_OUTPUT_ALIASES: Pass =
    Pass::per_module("tf-device-mark-input-output-aliases", "Not written yet.", |module, _| {
        Err(module.error("`--tf-device-mark-input-output-aliases` is not written yet"))
    });
