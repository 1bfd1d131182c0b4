//! Runs passes on a model.

use crate::error::Result;
use crate::model::{Content, Model};
use crate::program::Program;
use crate::weights;
use atoll_graphdef::Boundary;
use atoll_passes::{Invocation, Observer, Pipeline, Runner, executor};

/// How passes are run.
#[derive(Clone, Debug, Default)]
pub struct PassOptions {
    /// Whether to verify after every pass, and not only the input and the result.
    pub verify_each: bool,
}

impl Model {
    /// Runs `pipeline`, which a [`Catalog`](crate::Catalog) makes of the names of passes.
    pub fn transform(self, pipeline: &Pipeline, options: &PassOptions) -> Result<Model> {
        let (mut program, mut origin) = self.with_exports()?.into_program()?;
        program.values = weights::for_passes(pipeline, &mut origin)?;
        let result = run_passes(&mut program, pipeline, options, &mut ());
        origin.report_warnings(&mut program.module);
        result.map_err(|error| origin.reject(error))?;
        Ok(Model { content: Content::Program(program.into()), origin })
    }
}

pub(crate) fn run_passes(
    program: &mut Program,
    pipeline: &Pipeline,
    options: &PassOptions,
    observer: &mut dyn Observer,
) -> atoll_ir_core::Result {
    // These make the graph anew, with its effects behind the fetch and not behind its outputs.
    let rebuilds = |step: &Invocation| {
        [&executor::FROM_FUNCTIONAL, &executor::UPDATE_CONTROL_DEPENDENCIES]
            .iter()
            .any(|&pass| std::ptr::eq(pass, step.pass()))
    };
    if program.export.boundary == Boundary::Session && pipeline.steps().iter().any(rebuilds) {
        program.export.boundary = Boundary::Placeholders;
    }
    program.is_verified &= options.verify_each || pipeline.steps().is_empty();
    // Debug builds also check the IR's own bookkeeping.
    let runner =
        Runner::new().verify_each(options.verify_each).self_check_each(cfg!(debug_assertions));
    let runner = runner.with_files(read_regular_file);
    runner.with_values(program.values.take()).run_observed(pipeline, &mut program.module, observer)
}

/// A program chooses the path, and a device or a pipe may never end.
fn read_regular_file(path: &std::path::Path) -> std::io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("it is not a regular file"));
    }
    std::fs::read(path)
}
