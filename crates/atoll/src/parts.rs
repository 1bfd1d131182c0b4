//! Divides the graph of a session into the parts that the bridge is given.

use crate::options::OpenOptions;
use crate::origin::Origin;
use crate::program::Program;
use atoll_graphdef::{GraphFile, Session};
use atoll_ir_core::{Result, Type};
use atoll_passes::{Pipeline, Runner, tf};

/// A session's graph, once it has been searched for parts.
pub(crate) enum Outcome {
    /// The whole graph, which has none. Its MetaGraph has been chosen.
    File(GraphFile),
    /// A function for each part.
    Parts(Box<Program>),
}

/// Whether no one function can stand for `file` in the bridge, which would put the effects of all
/// its programs in one order.
pub(crate) fn has_several_programs(file: &GraphFile, options: &OpenOptions) -> bool {
    Session::is_meant(file, &options.for_import())
        && file.meta_graph(&options.tags).is_ok_and(Session::has_several_programs)
}

/// What a bridge is given of `file`, by `compile` or later by a kernel.
pub(crate) fn divide(file: GraphFile, origin: &Origin) -> Result<Outcome> {
    let options = &origin.options;
    let session = Session::with_kernel_functions(file, &options.for_import(), &options.registry)?;
    if !session.has_parts() {
        return session.splice(None).map(Outcome::File);
    }
    origin
        .note("each cluster of this graph is compiled by itself, and the other nodes are left out");
    Ok(Outcome::Parts(functions(&session, options)?.into()))
}

/// A function for each part of `session`.
pub(crate) fn functions(session: &Session, options: &OpenOptions) -> Result<Program> {
    Program::of_module(session.parts(&input_types(session)?)?, options)
}

fn input_types(session: &Session) -> Result<Vec<Type>> {
    let mut module = session.inputs()?;
    Runner::new().run(&Pipeline::of(&tf::SHAPE_INFERENCE), &mut module)?;
    Ok(module.lookup("main").map(|main| module[main].func_results().to_vec()).unwrap_or_default())
}
