//! Compiles the graph of a session part by part, so that each fetch runs what it ran before.

use crate::bridge::{CompileOptions, run_bridge};
use crate::error::Result;
use crate::origin::Origin;
use crate::parts::{self, Outcome};
use crate::program::Program;
use atoll_graphdef::{GraphFile, Session};
use atoll_passes::Observer;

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
) -> Result<Outcome> {
    let session = open(file, origin)?;
    if !session.has_parts() {
        return session.splice(None).map(Outcome::File).map_err(|error| origin.reject(error));
    }
    origin.note(
        "this is a function for each cluster; the other nodes join them after the last stage",
    );
    Ok(Outcome::Parts(compile_parts(&session, options, origin, observer)?.into()))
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
    let mut program =
        parts::functions(session, &origin.options).map_err(|error| origin.reject(error))?;
    run_bridge(&mut program, options, origin, observer)?;
    Ok(program)
}
