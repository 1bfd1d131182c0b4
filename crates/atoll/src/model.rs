//! The value that flows from reading, through the jobs, to writing.

use crate::error::{Error, ErrorKind, Result};
use crate::origin::Origin;
use crate::parts::{self, Outcome};
use crate::program::Program;
use crate::saved_model::names::name_variables;
use atoll_graphdef::GraphFile;
use atoll_ir_core::Module;
use std::borrow::Cow;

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
        Ok(self.with_exports()?.into_program()?.0.module)
    }

    /// The model, in which each function that a SavedModel exports counts as a signature.
    pub(crate) fn with_exports(mut self) -> Result<Model> {
        if let Content::Graph(file) | Content::Converted(file) | Content::Compiled(file) =
            &mut self.content
        {
            let all = file.with_exports(&self.origin.options.for_import(), true);
            if let Cow::Owned(all) = all.map_err(|error| self.origin.reject(error))? {
                *file = all;
            }
        }
        Ok(self)
    }

    /// Chooses the only signature, if none has been chosen. Several are an error that lists them.
    pub(crate) fn choose_signature(&mut self) -> Result {
        if let Content::Graph(file) | Content::Converted(file) | Content::Compiled(file) =
            &self.content
        {
            let only = file.only_signature(&self.origin.options.for_import());
            self.origin.options.signature = only.map_err(|error| self.origin.reject(error))?;
        }
        Ok(())
    }

    /// Whether it is a TFLite model.
    pub(crate) fn is_lite(&self) -> bool {
        matches!(&self.content, Content::Program(program) if atoll_dialect_lite::is_lite(&program.module))
    }

    /// The model as one of TensorFlow's files, for a job that rewrites those.
    pub(crate) fn into_graph_file(self) -> Result<(GraphFile, Origin)> {
        let Model { content, origin } = self;
        let name = origin.source.name();
        let (Content::Graph(file) | Content::Converted(file) | Content::Compiled(file)) = content
        else {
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

    /// What [`Model::compile`] runs the bridge on: the model, or the parts of a session's graph.
    pub(crate) fn divided(self) -> Result<Model> {
        let Model { content, mut origin } = self;
        let content = match content {
            Content::Graph(file) | Content::Converted(file)
                if parts::has_several_programs(&file, &origin.options) =>
            {
                let outcome = parts::divide(file, &origin).map_err(|error| origin.reject(error));
                origin.options.tags.clear();
                match outcome? {
                    Outcome::File(file) => Content::Graph(file),
                    Outcome::Parts(program) => Content::Program(program),
                }
            }
            content => content,
        };
        Ok(Model { content, origin })
    }

    /// The same as a module, ready for the bridge.
    pub(crate) fn into_bridge_input(self) -> Result<(Program, Origin)> {
        let (mut program, origin) = self.divided()?.into_whole_bridge_input()?;
        name_variables(&mut program.module, &origin);
        Ok((program, origin))
    }

    /// The model as one module, ready for the bridge.
    pub(crate) fn into_whole_bridge_input(self) -> Result<(Program, Origin)> {
        let (mut program, origin) = self.into_program()?;
        program.prepare_for_bridge(&origin).map_err(|error| origin.reject(error))?;
        Ok((program, origin))
    }
}
