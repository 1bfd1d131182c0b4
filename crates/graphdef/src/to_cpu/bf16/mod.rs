//! Computes in `f32` what a model computes in `bf16`: its sums always, and all of it on request.

mod everything;
mod operands;
mod sums;

pub(super) use everything::widen_everything;
pub(super) use sums::widen_sums;
