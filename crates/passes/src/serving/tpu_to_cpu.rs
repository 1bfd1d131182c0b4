//! Not written yet.

use crate::prelude::*;

/// `--quant-convert-tpu-model-to-cpu`.
pub static TPU_TO_CPU: Pass =
    Pass::per_module("quant-convert-tpu-model-to-cpu", "Not written yet.", |module, _| {
        Err(module.error("`--quant-convert-tpu-model-to-cpu` is not written yet"))
    });
