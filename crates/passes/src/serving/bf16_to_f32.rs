//! Not written yet.

use crate::prelude::*;

/// `--quant-cast-bf16-ops-to-f32`.
pub static BF16_TO_F32: Pass =
    Pass::per_module("quant-cast-bf16-ops-to-f32", "Not written yet.", |module, _| {
        Err(module.error("`--quant-cast-bf16-ops-to-f32` is not written yet"))
    });
