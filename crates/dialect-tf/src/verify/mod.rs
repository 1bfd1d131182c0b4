//! The verifiers of `tf` ops.

use atoll_ir_core::{Body, Module, Op, Result};

pub(crate) fn verify(_ir: &Body, _op: Op) -> Result {
    Ok(())
}

pub(crate) fn verify_symbols(_ir: &Body, _op: Op, _module: &Module) -> Result {
    Ok(())
}
