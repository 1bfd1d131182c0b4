//! Why a kernel gave no result.

use std::fmt;

/// What is wrong with a kernel's operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<str>);

/// The result of a kernel.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error with this message.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Error {
        Error(message.to_string().into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::Error::new(format_args!($($message)+)))
    };
}

/// Returns an [`Error`] with a formatted message, unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            $crate::bail!($($message)+);
        }
    }};
}
