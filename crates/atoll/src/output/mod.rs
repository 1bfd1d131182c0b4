//! Writes files and folders: whole or not at all, of the kind that their names promise, and no more
//! public than what they were made of.

pub(crate) mod file;
pub(crate) mod folder;
pub(crate) mod kind;
pub(crate) mod mode;
mod target;

pub use file::write_text;
