//! Why a job failed.

use crate::interrupt::is_interrupted;
use crate::message::{Level, Message};
use std::fmt;

/// The result of any job.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why a job failed. It displays as a compiler's error does, with the line that it is about.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: Message,
}

/// Who is to blame for an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is not one that the job can be done on.
    Rejected,
    /// A file could not be read or written.
    Io,
    /// The options contradict each other, the input or the output's name.
    Usage,
    /// [`interrupt`](crate::interrupt()) was called.
    Interrupted,
}

impl Error {
    /// An error that is about no place in a model.
    pub fn new(kind: ErrorKind, text: impl Into<String>) -> Error {
        Error { kind, message: Message::plain(Level::Error, text) }
    }

    /// An error of the kind [`ErrorKind::Usage`].
    pub fn usage(text: impl Into<String>) -> Error {
        Error::new(ErrorKind::Usage, text)
    }

    /// `what` could not be done to a file, for the reason `cause`.
    pub(crate) fn io(what: impl fmt::Display, cause: &std::io::Error) -> Error {
        if is_interrupted() {
            return Error::new(ErrorKind::Interrupted, format!("{what}: interrupted"));
        }
        Error::new(ErrorKind::Io, format!("{what}: {cause}"))
    }

    pub(crate) fn rejected(message: Message) -> Error {
        Error { kind: ErrorKind::Rejected, message }
    }

    /// Who is to blame.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What is wrong, and where.
    pub fn message(&self) -> &Message {
        &self.message
    }
}

impl From<atoll_passes::PipelineError> for Error {
    fn from(error: atoll_passes::PipelineError) -> Error {
        Error::usage(format!(
            "{error}\n`atoll opt --list-passes` lists the passes and their options"
        ))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

/// As it displays, since that is what `?` in `main` and `unwrap` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
