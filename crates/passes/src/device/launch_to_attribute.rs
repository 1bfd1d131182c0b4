//! Not written yet.

use crate::prelude::*;

/// `--tf-launch-to-device-attribute`.
pub static LAUNCH_TO_ATTRIBUTE: Pass =
    Pass::per_module("tf-launch-to-device-attribute", "Not written yet.", |module, _| {
        Err(module.error("`--tf-launch-to-device-attribute` is not written yet"))
    })
    .with_options(&[PassOption::flag("legacy-graph-export", true, "")]);
