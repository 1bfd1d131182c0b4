//! The TPU ops. Each has its view, its builder and, if it has rules beyond the types and attributes
//! that the `tf` table declares, its verifier.

mod embedding;
mod execution;
mod layout;
mod partitioning;
mod replication;
mod transfer;

pub use embedding::*;
pub use execution::*;
pub use layout::*;
pub use partitioning::*;
pub use replication::*;
pub use transfer::*;

use atoll_ir_core::{Body, Module, Result};

/// Runs the verifiers. A body that lacks their ops costs nothing.
pub(crate) fn verify(ir: &Body) -> Result {
    for input in ir.snapshot::<PartitionedInput>() {
        input.verify(ir)?;
    }
    for execute in ir.snapshot::<ExecuteAndUpdate>() {
        execute.verify(ir)?;
    }
    Ok(())
}

/// Runs the verifiers that read an embedded program, which needs the module's dialects.
pub(crate) fn verify_programs(module: &Module) -> Result {
    for ir in std::iter::once(module.top()).chain(module.bodies().map(|(_, ir)| ir)) {
        for call in ir.snapshot::<HostCompute>() {
            call.verify(ir, module.registry())?;
        }
    }
    Ok(())
}
