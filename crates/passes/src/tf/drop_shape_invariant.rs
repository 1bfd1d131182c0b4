//! Not written yet.

use crate::prelude::*;

/// `--tf-drop-while-shape-invariant`.
pub static DROP_SHAPE_INVARIANT: Pass =
    Pass::per_module("tf-drop-while-shape-invariant", "Not written yet.", |module, _| {
        Err(module.error("`--tf-drop-while-shape-invariant` is not written yet"))
    });

/// `--tf-drop-while-shape-invariant-in-device-cluster`.
pub static DROP_SHAPE_INVARIANT_IN_CLUSTER: Pass = Pass::per_module(
    "tf-drop-while-shape-invariant-in-device-cluster",
    "Not written yet.",
    |module, _| {
        Err(module.error("`--tf-drop-while-shape-invariant-in-device-cluster` is not written yet"))
    },
);
