//! How this dialect takes part in the passes that work on any.

use crate::island::Island;
use crate::prelude::*;
use atoll_ir_core::Inlining;

/// Calls are inlined into an island, but a function that holds a graph stays a function.
pub(crate) struct Inliner;

impl Inlining for Inliner {
    fn can_move(&self, _: &Body, _: Op) -> bool {
        false
    }

    fn can_hold(&self, ir: &Body, op: Op) -> bool {
        ir.isa::<Island>(op)
    }
}
