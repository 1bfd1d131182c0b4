//! Runs the bridge that a model needs.

use crate::error::Result;
use crate::model::{Content, Model};
use crate::transform::{PassOptions, run_passes};
use atoll_passes::Observer;
use atoll_passes::pipelines::{Stage, bridge};

/// How [`Model::compile`] works.
#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    /// The last stage to run, if not the last of all.
    pub stop_after: Option<Stage>,
    /// How the passes are run.
    pub passes: PassOptions,
}

impl Model {
    /// Runs the TPU bridge if any op is marked for a TPU, and else the one for XLA on a CPU or a GPU.
    pub fn compile(self, options: &CompileOptions) -> Result<Model> {
        self.compile_observed(options, &mut ())
    }

    /// [`Model::compile`], telling `observer` of each pass.
    pub fn compile_observed(
        self,
        options: &CompileOptions,
        observer: &mut dyn Observer,
    ) -> Result<Model> {
        let (mut program, origin) = self.into_bridge_input()?;
        let pipeline = bridge(&program.module, options.stop_after.unwrap_or(Stage::Export));
        let result = run_passes(&mut program, &pipeline, &options.passes, observer);
        origin.report_warnings(&mut program.module);
        result.map_err(|error| origin.reject(error))?;
        Ok(Model { content: Content::Program(program), origin })
    }
}
