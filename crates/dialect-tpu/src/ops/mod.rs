//! Typed views and builders for the TPU ops, which belong to the `tf` dialect.

mod execution;
mod replication;
mod transfer;

pub use execution::*;
pub use replication::*;
pub use transfer::*;
