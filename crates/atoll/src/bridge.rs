//! Runs the bridge on a module.

use crate::error::Result;
use crate::kernel_functions::KernelFunctions;
use crate::origin::Origin;
use crate::program::Program;
use crate::transform::{PassOptions, run_passes};
use crate::warnings::Judging;
use atoll_passes::Observer;
use atoll_passes::pipelines::{Stage, bridge};

/// How [`Model::compile`](crate::Model::compile) works.
#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    /// The last stage to run, if not the last of all.
    pub stop_after: Option<Stage>,
    /// How the passes are run.
    pub passes: PassOptions,
}

pub(crate) fn run_bridge(
    program: &mut Program,
    options: &CompileOptions,
    origin: &Origin,
    observer: &mut dyn Observer,
) -> Result {
    let left = KernelFunctions::take(&mut program.module);
    program.prepare_for_bridge(origin).map_err(|error| origin.reject(error))?;
    let pipeline = bridge(&program.module, options.stop_after.unwrap_or(Stage::Export));
    let mut judging = Judging::new(observer);
    let result = run_passes(program, &pipeline, &options.passes, &mut judging);
    origin.report_warnings(&mut program.module);
    if let Some(warnings) = judging.into_warnings() {
        origin.report(warnings);
    }
    result.map_err(|error| origin.reject(error))?;
    left.restore(&mut program.module);
    Ok(())
}
