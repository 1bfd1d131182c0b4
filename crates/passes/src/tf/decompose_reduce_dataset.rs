//! Not written yet.

use crate::prelude::*;

/// `--tf-decompose-reduce-dataset`.
pub static DECOMPOSE_REDUCE_DATASET: Pass =
    Pass::per_module("tf-decompose-reduce-dataset", "Not written yet.", |module, _| {
        Err(module.error("`--tf-decompose-reduce-dataset` is not written yet"))
    });
