//! Not written yet.

use crate::prelude::*;

/// `--tf-tpu-parallel-execute-sink-resource-write`.
pub static SINK_RESOURCE_WRITES: Pass = Pass::per_module(
    "tf-tpu-parallel-execute-sink-resource-write",
    "Not written yet.",
    |module, _| {
        Err(module.error("`--tf-tpu-parallel-execute-sink-resource-write` is not written yet"))
    },
);
