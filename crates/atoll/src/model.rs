//! The value that flows from reading, through the jobs, to writing.

use crate::error::{Error, ErrorKind, Result};
use crate::origin::Origin;
use crate::program::Program;
use atoll_graphdef::GraphFile;
use atoll_ir_core::Module;

/// A program that was read from MLIR, a GraphDef, a MetaGraph or a SavedModel, with whatever must be
/// written back beside it. A job takes a model and returns a model or a report.
#[derive(Clone)]
pub struct Model {
    pub(crate) content: Content,
    pub(crate) origin: Origin,
}

#[derive(Clone)]
pub(crate) enum Content {
    /// One of TensorFlow's files, whole. It becomes a module only for a job that needs one, since a
    /// module has no room for savers, collections and unknown fields.
    Graph(GraphFile),
    /// The same after a conversion, which is saved as the kind of file that it was unless its new
    /// name says otherwise.
    Converted(GraphFile),
    /// The graph of a session after the bridge. It is saved as MLIR unless its new name says otherwise.
    Compiled(GraphFile),
    Program(Box<Program>),
}

impl Model {
    /// The model as a module that verifies, for work of your own.
    pub fn into_module(self) -> Result<Module> {
        Ok(self.into_program()?.0.module)
    }

    /// The model as one of TensorFlow's files, for a job that rewrites those.
    pub(crate) fn into_graph_file(self) -> Result<(GraphFile, Origin)> {
        let Model { content, origin } = self;
        let name = origin.source.name();
        let (Content::Graph(file) | Content::Converted(file)) = content else {
            return Err(Error::new(
                ErrorKind::Rejected,
                format!(
                    "{name} is no GraphDef, MetaGraph or SavedModel\n\
                     give a SavedModel's folder, the .meta file of a checkpoint, a .pb or a .pbtxt"
                ),
            ));
        };
        Ok((file, origin))
    }

    pub(crate) fn into_program(self) -> Result<(Program, Origin)> {
        let Model { content, origin } = self;
        let program = match content {
            Content::Graph(file) | Content::Converted(file) => {
                Program::import(&file, &origin.options.for_import(), &origin.options)
            }
            Content::Compiled(file) => Program::import_session(&file, &origin.options)
                .and_then(|program| program.verify().map(|()| program)),
            Content::Program(program) => program.verify().map(|()| *program),
        };
        let mut program = program.map_err(|error| origin.reject(error))?;
        program.is_verified = true;
        Ok((program, origin))
    }

    /// The same, ready for the bridge.
    pub(crate) fn into_bridge_input(self) -> Result<(Program, Origin)> {
        let (mut program, origin) = self.into_program()?;
        program.prepare_for_bridge(&origin).map_err(|error| origin.reject(error))?;
        Ok((program, origin))
    }
}
