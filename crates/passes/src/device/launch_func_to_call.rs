//! Not written yet.

use crate::prelude::*;

/// `--tf-device-convert-launch-func-to-tf-call`.
pub static LAUNCH_FUNC_TO_CALL: Pass = Pass::per_module(
    "tf-device-convert-launch-func-to-tf-call",
    "Not written yet.",
    |module, _| Err(module.error("`--tf-device-convert-launch-func-to-tf-call` is not written yet")),
);
