//! A module that is ready to run.

use crate::array::LARGE;
use crate::embedded::Programs;
use crate::options::Arrays;
use atoll_dialect_tf::ops::Const;
use atoll_ir_core::ops::VALUE;
use atoll_ir_core::{Attr, Module, Result};

/// A module that verifies, with the compiled programs in it.
pub struct Program<'m> {
    pub(crate) module: &'m Module,
    pub(crate) embedded: Programs,
    pub(crate) is_session_graph: bool,
    pub(crate) lacks_control_edges: bool,
    pub(crate) stored: Arrays,
}

impl<'m> Program<'m> {
    /// Reads the text of each `_TPUCompileMlir` in `module`.
    pub fn new(module: &'m Module) -> Result<Program<'m>> {
        let embedded = Programs::of(module)?;
        Ok(Program {
            module,
            embedded,
            is_session_graph: false,
            lacks_control_edges: false,
            stored: Arrays::default(),
        })
    }

    /// Says whether it was a graph for a session, which may fetch each of its ends alone.
    pub fn session_graph(self, is_session_graph: bool) -> Program<'m> {
        Program { is_session_graph, ..self }
    }

    /// Says whether its graphs are yet to get their control edges, as they are for a few passes.
    /// Every node then runs, in the order of the text, and a check looks for no races.
    pub fn without_control_edges(self, lacks_control_edges: bool) -> Program<'m> {
        Program { lacks_control_edges, ..self }
    }

    /// Says what its checkpoint holds, so that a check can compare that with the other's. Both run
    /// on the [weights](crate::Options::weights) of their options.
    pub fn stored(self, stored: Arrays) -> Program<'m> {
        Program { stored, ..self }
    }

    /// Whether it has a constant so large that a variable of that size would be sampled.
    pub(crate) fn has_frozen_weights(&self) -> bool {
        self.module.bodies().any(|(_, ir)| {
            ir.snapshot::<Const>().into_iter().any(|op| {
                let value = ir.attr(op, VALUE).and_then(Attr::as_dense);
                value.is_some_and(|dense| !dense.is_splat() && dense.len() > LARGE)
            })
        })
    }
}
