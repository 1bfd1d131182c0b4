//! Compiles a SavedModel, and leaves it one.

use crate::bridge::{CompileOptions, run_bridge};
use crate::error::Result;
use crate::origin::Origin;
use crate::program::Program;
use crate::session;
use atoll_graphdef::{Format, GraphFile, Methods};
use atoll_passes::Observer;
use std::mem::take;

/// `file` with the MetaGraph that the tags choose compiled, or else with all of them.
pub(crate) fn compile(
    file: GraphFile,
    options: &CompileOptions,
    origin: &Origin,
    observer: &mut dyn Observer,
) -> Result<GraphFile> {
    let reject = |error| origin.reject(error);
    let mut file = file.into_format(Format::SavedModel, &origin.options.tags).map_err(reject)?;
    for meta in file.meta_graphs_mut() {
        if !meta.object_graph_def.is_set() {
            let mut compiled = session::compile(take(meta).into(), options, origin, observer)?;
            *meta = take(compiled.meta_graph_mut(&[]).map_err(reject)?);
            continue;
        }
        for (methods, module) in Methods::find(meta, &origin.options.registry).map_err(reject)? {
            let mut program = Program::of_module(module, &origin.options).map_err(reject)?;
            run_bridge(&mut program, options, origin, observer)?;
            program
                .verify()
                .and_then(|()| methods.replace(meta, &program.module))
                .map_err(reject)?;
        }
    }
    Ok(file)
}
