//! Why a message cannot be read or written.

use buffa::DecodeError;
use std::fmt;

/// Why a message cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not the message.
    Damaged,
    /// Messages nest deeper than [`MAX_DEPTH`](crate::MAX_DEPTH).
    TooDeep,
    /// The binary form takes 2 GiB or more, which no reader of protocol buffers accepts.
    TooLarge,
    /// The text is not the message.
    Syntax {
        /// Counted from 1.
        line: u32,
        /// Counted from 1, in bytes.
        column: u32,
        /// What is wrong there.
        problem: String,
    },
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::RecursionLimitExceeded => Error::TooDeep,
            _ => Error::Damaged,
        }
    }
}

impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        std::io::Error::new(std::io::ErrorKind::InvalidData, error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Damaged => f.write_str("the protocol buffer is damaged or cut short"),
            Error::TooDeep => {
                write!(f, "messages nest deeper than the limit of {}", buffa::RECURSION_LIMIT)
            }
            Error::TooLarge => f.write_str("a protocol buffer must be smaller than 2 GiB"),
            Error::Syntax { problem, .. } => f.write_str(problem),
        }
    }
}

impl std::error::Error for Error {}
