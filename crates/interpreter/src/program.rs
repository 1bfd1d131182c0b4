//! A module that is ready to run.

use crate::embedded::Programs;
use atoll_ir_core::{Module, Result};

/// A module that verifies, with the compiled programs in it.
pub struct Program<'m> {
    pub(crate) module: &'m Module,
    pub(crate) embedded: Programs,
    pub(crate) is_session_graph: bool,
    pub(crate) lacks_control_edges: bool,
}

impl<'m> Program<'m> {
    /// Reads the text of each `_TPUCompileMlir` in `module`.
    pub fn new(module: &'m Module) -> Result<Program<'m>> {
        let embedded = Programs::of(module)?;
        Ok(Program { module, embedded, is_session_graph: false, lacks_control_edges: false })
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
}
