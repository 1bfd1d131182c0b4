//! Compiles the graph of a session part by part, so that each fetch runs what it ran before.

use crate::bridge::{CompileOptions, run_bridge};
use crate::error::Result;
use crate::origin::Origin;
use crate::program::Program;
use atoll_graphdef::{GraphFile, Session};
use atoll_ir_core::Type;
use atoll_passes::{Observer, Pipeline, Runner, tf};

/// `file` with each part that needs the bridge replaced by what the bridge makes of it.
pub(crate) fn compile(
    file: GraphFile,
    options: &CompileOptions,
    origin: &Origin,
    observer: &mut dyn Observer,
) -> Result<GraphFile> {
    let session = open(file, origin)?;
    let spliced = if session.has_parts() {
        let program = compile_parts(&session, options, origin, observer)?;
        program.verify().and_then(|()| session.splice(Some(&program.module)))
    } else {
        session.splice(None)
    };
    spliced.map_err(|error| origin.reject(error))
}

/// What there is to show of `file` before the bridge's last stage: a function for each part. Until
/// then they have regions, which no graph can hold.
pub(crate) fn compile_partly(
    file: GraphFile,
    options: &CompileOptions,
    origin: &Origin,
    observer: &mut dyn Observer,
) -> Result<Program> {
    let session = open(file.clone(), origin)?;
    if !session.has_parts() {
        return Program::import_session(&file, &origin.options)
            .map_err(|error| origin.reject(error));
    }
    origin.note(
        "this is a function for each cluster; the other nodes join them after the last stage",
    );
    compile_parts(&session, options, origin, observer)
}

fn open(file: GraphFile, origin: &Origin) -> Result<Session> {
    let session = Session::new(file, &origin.options.for_import(), &origin.options.registry);
    session.map_err(|error| origin.reject(error))
}

fn compile_parts(
    session: &Session,
    options: &CompileOptions,
    origin: &Origin,
    observer: &mut dyn Observer,
) -> Result<Program> {
    let parts = input_types(session).and_then(|types| session.parts(&types));
    let program = parts.and_then(|module| Program::of_module(module, &origin.options));
    let mut program = program.map_err(|error| origin.reject(error))?;
    run_bridge(&mut program, options, origin, observer)?;
    Ok(program)
}

fn input_types(session: &Session) -> atoll_ir_core::Result<Vec<Type>> {
    let mut module = session.inputs()?;
    Runner::new().run(&Pipeline::of(&tf::SHAPE_INFERENCE), &mut module)?;
    Ok(module.lookup("main").map(|main| module[main].func_results().to_vec()).unwrap_or_default())
}
