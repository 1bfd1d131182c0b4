//! Typed views and builders for the `tf` ops that passes often handle.
//!
//! Any other op is built with its [`Tf`](crate::Tf) kind: `b.value(Tf::Neg, &[x], ty, dict! {})`.

mod basic;
mod control_flow;
mod variables;

pub use basic::*;
pub use control_flow::*;
pub use variables::*;
