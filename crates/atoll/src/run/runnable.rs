//! A model in the form that the interpreter takes.

use crate::error::Result;
use crate::message::Listener;
use crate::model::{Content, Model};
use crate::origin::Origin;
use crate::weights::embed_tables;
use atoll_dialect_tf::saved_model::is_saved_model;
use atoll_graphdef::Boundary;
use atoll_interpreter::Program;
use atoll_ir_core::Module;

pub(super) struct Runnable {
    module: Module,
    is_session_graph: bool,
    pub(super) origin: Origin,
}

impl Runnable {
    pub(super) fn of(mut model: Model) -> Result<Runnable> {
        model.choose_signature()?;
        embed_tables(&mut model)?;
        // A compiled graph is run as the file that is written of it.
        if let Content::Compiled(file) = model.content {
            model.content = Content::Graph(file);
        }
        // Which devices are assumed does not matter to the user of a simulation.
        let listener = std::mem::replace(&mut model.origin.options.listener, Listener::new(|_| {}));
        let (program, mut origin) = model.into_whole_bridge_input()?;
        origin.options.listener = listener;
        let is_session_graph =
            program.export.boundary != Boundary::Arguments && !is_saved_model(&program.module);
        Ok(Runnable { module: program.module, is_session_graph, origin })
    }

    pub(super) fn program(&self) -> Result<Program<'_>> {
        let program = Program::new(&self.module).map_err(|error| self.origin.reject(error))?;
        Ok(program.session_graph(self.is_session_graph))
    }
}
