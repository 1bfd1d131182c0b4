//! The ways a command can fail, and the exit status of each.

use std::io::Write;
use std::process::ExitCode;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// The input was refused, and the errors have been shown.
    Rejected,
    /// Something could not be read, written or converted.
    Failed(String),
    /// The command line is wrong.
    Usage(String),
    /// A signal asked for an end, and what there was to keep has been kept.
    Interrupted,
}

impl Failure {
    pub fn report(self) -> ExitCode {
        if let Failure::Failed(message) | Failure::Usage(message) = &self {
            say(format_args!("error: {message}"));
        }
        ExitCode::from(match self {
            Failure::Rejected | Failure::Failed(_) => 1,
            Failure::Usage(_) => 2,
            Failure::Interrupted => 130,
        })
    }
}

impl From<atoll_passes::PipelineError> for Failure {
    fn from(error: atoll_passes::PipelineError) -> Self {
        Failure::Usage(format!(
            "{error}\n`atoll opt --list-passes` lists the passes and their options"
        ))
    }
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
pub fn say(message: impl std::fmt::Display) {
    let _ = crate::progress::hidden_for(|| writeln!(std::io::stderr(), "{message}"));
}
