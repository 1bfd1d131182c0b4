//! Runs the bridge that a model needs.

use crate::bridge::{CompileOptions, run_bridge};
use crate::error::Result;
use crate::model::{Content, Model};
use crate::parts::Outcome;
use crate::program::is_open;
use crate::saved_model;
use crate::session;
use atoll_graphdef::{Format, Session};
use atoll_passes::Observer;
use atoll_passes::pipelines::{self, Stage};

impl Model {
    /// Runs the TPU bridge if any op is marked for a TPU, and else the one for XLA on a CPU or a GPU.
    ///
    /// In the graph of a session, only the clusters are replaced. The other nodes keep their names,
    /// and each fetch runs what it ran before. A SavedModel stays one, with all its signatures, unless
    /// it was opened with one of them chosen.
    pub fn compile(self, options: &CompileOptions) -> Result<Model> {
        self.compile_observed(options, &mut ())
    }

    /// [`Model::compile`], telling `observer` of each pass.
    pub fn compile_observed(
        self,
        options: &CompileOptions,
        observer: &mut dyn Observer,
    ) -> Result<Model> {
        let Model { content, mut origin } = self;
        origin.has_unused_devices = !origin.options.devices.is_empty() && !is_for_tpu(&content);
        let is_partial = options.stop_after.is_some_and(|stage| stage < Stage::Export);
        let content = match content {
            Content::Graph(file) | Content::Converted(file) | Content::Compiled(file)
                if file.format() == Format::SavedModel
                    && !is_partial
                    && !origin.options.changes_graph() =>
            {
                let file = saved_model::compile::compile(file, options, &origin, observer)?;
                return Ok(Model { content: Content::Compiled(file), origin });
            }
            Content::Graph(file) | Content::Converted(file) | Content::Compiled(file)
                if Session::is_meant(&file, &origin.options.for_import()) =>
            {
                if !is_partial {
                    let file = session::compile(file, options, &origin, observer)?;
                    // Its MetaGraph has been chosen.
                    origin.options.tags.clear();
                    return Ok(Model { content: Content::Compiled(file), origin });
                }
                if is_open(&file, &origin.options) {
                    let content = match session::compile_partly(file, options, &origin, observer)? {
                        Outcome::File(file) => Content::Compiled(file),
                        Outcome::Parts(program) => Content::Program(program),
                    };
                    origin.options.tags.clear();
                    return Ok(Model { content, origin });
                }
                Content::Compiled(file)
            }
            content => content,
        };
        let (mut program, origin) = Model { content, origin }.into_program()?;
        run_bridge(&mut program, options, &origin, observer)?;
        Ok(Model { content: Content::Program(program.into()), origin })
    }
}

fn is_for_tpu(content: &Content) -> bool {
    match content {
        Content::Graph(file) | Content::Converted(file) | Content::Compiled(file) => {
            file.meta_graphs().iter().any(Session::is_for_tpu)
        }
        Content::Program(program) => pipelines::is_for_tpu(&program.module),
    }
}
